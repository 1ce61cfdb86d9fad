"""The changes to an OpenAPI document that would break a program written against the older one.

A request that was valid must stay valid. A reply must keep each field, its type and its values, and may gain
fields and values. Schemas are compared by shape, so their names are free to change.
"""

import re

_UPPER = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
_LOWER = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_SAME = ("pattern", "format", "multipleOf", "uniqueItems")


def breaks(old, new):
    operations = _operations(new)
    for key, (name, was) in _operations(old).items():
        if key not in operations:
            yield f"{name} is gone"
            continue
        now = operations[key][1]
        if now.get("security") and any(way not in now["security"] for way in was.get("security") or [{}]):
            yield f"{name} asks for other credentials"
        yield from _Request(old, new).operation(name, was, now)
        yield from _Reply(old, new).operation(name, was, now)


def _operations(document):
    return {
        (method, re.sub(r"{\w+}", "{}", path)): (f"{method.upper()} {path}", operation)
        for path, operations in document["paths"].items()
        for method, operation in operations.items()
    }


class _Comparison:
    def __init__(self, old, new):
        self.old, self.new = old, new
        self._entered = []

    def content(self, place, was, now):
        for media, described in was.get("content", {}).items():
            if media in now.get("content", {}):
                yield from self.schema(
                    place, described.get("schema", {}), now["content"][media].get("schema", {})
                )
            else:
                yield f"{place} is no longer {media}"

    def schema(self, place, was, now):
        olds, news = _alternatives(self.old, was), _alternatives(self.new, now)
        # A schema may hold itself.
        if (pair := [*map(id, olds), None, *map(id, news)]) in self._entered:
            return []
        self._entered.append(pair)
        found = list(self.alternatives(place, olds, news))
        self._entered.pop()
        return found

    def values(self, place, olds, news):
        kept = [value for each in news for value in _values(each) or ()]
        for was in olds:
            if not any(_values(now) is None and _holds(now, was) for now in news):
                yield from (
                    f"{place} has lost the value {each!r}" for each in _values(was) or () if each not in kept
                )

    def members(self, place, was, now):
        for name, schema in was.get("properties", {}).items():
            if name in now.get("properties", {}):
                yield from self.schema(f"{place}.{name}", schema, now["properties"][name])
            else:
                yield f"{place}.{name} is gone"
        for keyword, mark in (("items", "[]"), ("additionalProperties", ".*"), ("propertyNames", "'s keys")):
            inner = was.get(keyword, {}), now.get(keyword, {})
            if all(isinstance(each, dict) for each in inner) and any(inner):
                yield from self.schema(place + mark, *inner)
        places = was.get("prefixItems", ()), now.get("prefixItems", ())
        for index, pair in enumerate(zip(*places, strict=False)):
            yield from self.schema(f"{place}[{index}]", *pair)


class _Request(_Comparison):
    def operation(self, name, was, now):
        olds, news = _parameters(was), _parameters(now)
        for key, parameter in olds.items():
            place = f"{name} {parameter['in']} {parameter['name']}"
            if key in news:
                yield from self.schema(place, parameter["schema"], news[key]["schema"])
            else:
                yield f"{place} is gone"
        for key, parameter in news.items():
            if parameter.get("required") and not olds.get(key, {}).get("required"):
                yield f"{name} {parameter['in']} {parameter['name']} is now required"
        before, after = was.get("requestBody", {}), now.get("requestBody", {})
        if after.get("required") and not before.get("required"):
            yield f"{name} body is now required"
        yield from self.content(f"{name} body", before, after)

    def alternatives(self, place, olds, news):
        yield from self.values(place, olds, news)
        for was in olds:
            tried = [list(self._narrowings(place, was, now)) for now in news if _holds(now, was)]
            yield from min(
                tried, key=len, default=[f"{place} no longer takes {was.get('type', 'any value')}"]
            )

    def _narrowings(self, place, was, now):
        if _values(now) is not None and _values(was) is None:
            yield f"{place} now takes only {_values(now)}"
        for keyword in now.keys() & {*_UPPER, *_LOWER, *_SAME}:
            sign = (keyword in _UPPER) - (keyword in _LOWER)
            is_looser = sign and keyword in was and sign * (now[keyword] - was[keyword]) > 0
            if now[keyword] != was.get(keyword) and not is_looser:
                yield f"{place} now has {keyword} {now[keyword]}"
        for name in sorted(set(now.get("required", ())) - set(was.get("required", ()))):
            yield f"{place}.{name} is now required"
        if now.get("additionalProperties") is False and was.get("additionalProperties") is not False:
            yield f"{place} now refuses other fields"
        yield from self.members(place, was, now)


class _Reply(_Comparison):
    def operation(self, name, was, now):
        for status, reply in was["responses"].items():
            if not status.startswith("2"):
                continue
            if status in now["responses"]:
                yield from self.content(f"{name} reply", reply, now["responses"][status])
            else:
                yield f"{name} no longer answers {status}"

    def alternatives(self, place, olds, news):
        yield from self.values(place, olds, news)
        for now in news:
            tried = [list(self._losses(place, was, now)) for was in olds if _holds(was, now)]
            yield from min(tried, key=len, default=[f"{place} may now be {now.get('type', 'any value')}"])

    def _losses(self, place, was, now):
        if was.get("format") not in (None, now.get("format")):
            yield f"{place} is no longer a {was['format']}"
        optional = now.get("properties", {}).keys() - set(now.get("required", ()))
        for name in sorted(optional & set(was.get("required", ()))):
            if "default" not in now["properties"][name]:
                yield f"{place}.{name} may now be missing"
        yield from self.members(place, was, now)


def _parameters(operation):
    """Those in the path go by their place in it."""
    listed = operation.get("parameters", ())
    in_path = [each for each in listed if each["in"] == "path"]
    return {(each["in"], in_path.index(each) if each in in_path else each["name"]): each for each in listed}


def _alternatives(document, schema):
    if "$ref" in schema:
        return _alternatives(document, document["components"]["schemas"][schema["$ref"].rpartition("/")[2]])
    listed = schema.get("anyOf") or schema.get("oneOf")
    return [inner for each in listed for inner in _alternatives(document, each)] if listed else [schema]


def _values(schema):
    return [schema["const"]] if "const" in schema else schema.get("enum")


def _holds(wide, narrow):
    kinds = wide.get("type"), narrow.get("type")
    return kinds[0] in (None, kinds[1]) or kinds == ("number", "integer")
