from pydantic_settings import BaseSettings


class SpeechSettings(BaseSettings):
    pass
