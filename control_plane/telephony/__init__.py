"""Numbers, phone calls, SMS and recordings, through Twilio."""
