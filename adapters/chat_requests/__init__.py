"""Chat-completions requests as a source of events. Each one repeats the call so far."""

from adapters.chat_requests.history import CHAT_CURSOR, is_proxied, news_in_reply, news_in_request, unread
from adapters.chat_requests.items import ChatMessage, Item, items_of, messages_in

__all__ = [
    "CHAT_CURSOR",
    "ChatMessage",
    "Item",
    "is_proxied",
    "items_of",
    "messages_in",
    "news_in_reply",
    "news_in_request",
    "unread",
]
