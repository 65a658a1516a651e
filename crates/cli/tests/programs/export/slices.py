"""slices.py FILE: checks a trace against Perfetto's definitions, and prints its slices."""

import collections
import json
import pathlib
import sys

from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as definitions

Event, Packet = definitions.TrackEvent, definitions.TracePacket

trace = definitions.Trace.FromString(pathlib.Path(sys.argv[1]).read_bytes())
size = trace.ByteSize()
trace.DiscardUnknownFields()
assert trace.ByteSize() == size, "a field is not Perfetto's, or has the wrong type"


def fields(arguments, interned):
    names = interned["debug_annotation_names"]
    return {names[it.name_iid].name: value(it, interned) for it in arguments}


def value(argument, interned):
    if argument.HasField("string_value_iid"):
        return interned["debug_annotation_string_values"][
            argument.string_value_iid
        ].str.decode()
    if argument.array_values:
        return [fields(it.dict_entries, interned) for it in argument.array_values]
    return int(getattr(argument, argument.WhichOneof("value")))


processes, threads, sequences, slices = {}, {}, {}, []
for packet in trace.packet:
    number = packet.trusted_packet_sequence_id
    if packet.sequence_flags & Packet.SEQ_INCREMENTAL_STATE_CLEARED:
        track = packet.trace_packet_defaults.track_event_defaults.track_uuid
        sequences[number] = track, collections.defaultdict(dict)
    track, interned = sequences[number]
    for field, entries in packet.interned_data.ListFields():
        for entry in entries:
            assert entry.iid and entry.iid not in interned[field.name]
            interned[field.name][entry.iid] = entry

    described = packet.track_descriptor
    if described.HasField("process"):
        assert described.process.pid not in processes, "two processes would be merged"
        processes[described.process.pid] = described.process.process_name
    if described.HasField("thread"):
        assert described.uuid not in threads
        assert all(it["tid"] != described.thread.tid for it in threads.values())
        process = processes[described.thread.pid]
        threads[described.uuid] = {
            "process": process,
            "tid": described.thread.tid,
            "now": 0,
            "open": [],
        }
    if not packet.HasField("track_event"):
        continue

    event, thread = packet.track_event, threads[track]
    assert packet.sequence_flags & Packet.SEQ_NEEDS_INCREMENTAL_STATE
    assert packet.timestamp >= thread["now"], "time runs backwards"
    thread["now"] = packet.timestamp
    if event.type == Event.TYPE_SLICE_END:
        thread["open"].pop().update(
            end=packet.timestamp, ended=list(event.terminating_flow_ids)
        )
        continue
    assert event.type == Event.TYPE_SLICE_BEGIN
    arguments = fields(event.debug_annotations, interned)
    source = (
        interned["source_locations"][event.source_location_iid]
        if event.source_location_iid
        else None
    )
    if source and source.line_number:
        arguments["site"] = f"{source.file_name}:{source.line_number}"
    (category,) = event.category_iids
    slices.append(
        {
            "process": thread["process"],
            "depth": len(thread["open"]),
            "category": interned["event_categories"][category].name,
            "name": interned["event_names"][event.name_iid].name,
            "start": packet.timestamp,
            "arguments": arguments,
            "started": list(event.flow_ids),
        }
    )
    thread["open"].append(slices[-1])

assert not any(thread["open"] for thread in threads.values()), "a slice never ends"
json.dump(slices, sys.stdout)
