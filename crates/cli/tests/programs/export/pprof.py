"""Prints a pprof file's types, then each sample as JSON. It decodes the wire format itself."""

import gzip
import json
import sys
from collections import defaultdict


def varint(data, at):
    value = shift = 0
    while True:
        value |= (data[at] & 127) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 128:
            return value, at


def fields(data):
    found, at = defaultdict(list), 0
    while at < len(data):
        key, at = varint(data, at)
        value, at = varint(data, at)
        if key & 7 == 2:
            value, at = data[at : at + value], at + value
        found[key >> 3].append(value)
    return found


def packed(data):
    at = 0
    while at < len(data):
        value, at = varint(data, at)
        yield value


def one(message, number):
    return (message[number] or [0])[0]


with gzip.open(sys.argv[1]) as file:
    profile = fields(file.read())
strings = [text.decode() for text in profile[6]]
functions = {one(it, 1): strings[one(it, 2)] for it in map(fields, profile[5])}
locations = {
    one(it, 1): [
        f"{functions[one(line, 1)]}:{one(line, 2)}" for line in map(fields, it[4])
    ]
    for it in map(fields, profile[4])
}
types = [[strings[one(it, n)] for n in (1, 2)] for it in map(fields, profile[1])]
print(json.dumps({"first": strings[0], "types": types, "period": one(profile, 12)}))
for sample in map(fields, profile[2]):
    labels = {
        strings[one(it, 1)]: strings[one(it, 2)] or one(it, 3)
        for it in map(fields, sample[3])
    }
    stack = [locations[number] for number in packed(one(sample, 1) or b"")]
    print(
        json.dumps(
            {"stack": stack, "values": list(packed(sample[2][0])), "labels": labels}
        )
    )
