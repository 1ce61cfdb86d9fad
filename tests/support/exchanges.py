def converse(exchange, answer):
    """Run an adapter's exchange against `answer(request)`. Gives the requests made, and the result."""
    requests, reply = [], None
    while True:
        try:
            requests.append(exchange.send(reply))
        except StopIteration as finished:
            return requests, finished.value
        reply = answer(requests[-1])
