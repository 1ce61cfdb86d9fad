from pydantic_settings import BaseSettings


class TelephonySettings(BaseSettings):
    pass
