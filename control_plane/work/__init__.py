"""Work done off the call's path, by Celery workers."""
