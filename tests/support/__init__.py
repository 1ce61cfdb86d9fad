"""Real servers, loopback stand-ins and harnesses that tests share."""
