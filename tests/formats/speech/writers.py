"""Writes segments, each a start, an end and a text, in every format that has times."""

import json
from xml.sax.saxutils import escape


def clock(time, mark="."):
    return f"00:{int(time // 60):02}:{time % 60:06.3f}".replace(".", mark)


def srt(segments):
    return "".join(
        f"{n}\n{clock(a, ',')} --> {clock(b, ',')}\n{text}\n\n" for n, (a, b, text) in enumerate(segments, 1)
    )


def vtt(segments):
    return "WEBVTT\n\n" + "".join(f"{clock(a)[3:]} --> {clock(b)[3:]}\n{text}\n\n" for a, b, text in segments)


def stm(segments, recording="talk 1", speaker="s1"):
    return "".join(f"{recording} {speaker} {a:.2f} {b:.2f} <o,f0> {text}\n" for a, b, text in segments)


def ctm(segments, recording="talk 1"):
    return "".join(
        f"{recording} {a + n * (b - a) / len(text.split()):.2f} 0.10 {word} 0.9\n"
        for a, b, text in segments
        for n, word in enumerate(text.split())
    )


def whisper(segments):
    records = [{"id": n, "start": a, "end": b, "text": f" {text}"} for n, (a, b, text) in enumerate(segments)]
    return json.dumps({"text": "".join(record["text"] for record in records), "segments": records})


def whisper_tsv(segments):
    return "start\tend\ttext\n" + "".join(
        f"{a * 1000:.0f}\t{b * 1000:.0f}\t{text}\n" for a, b, text in segments
    )


def elan_tab(segments):
    return "".join(f"tx\t\t{clock(a)}\t{a}\t{clock(b)}\t{b}\t{text}\n" for a, b, text in segments)


def textgrid(tiers):
    out = f'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n99\n<exists>\n{len(tiers)}\n'
    for name, segments in tiers.items():
        out += f'"IntervalTier"\n"{name}"\n0\n99\n{len(segments)}\n'
        out += "".join('{}\n{}\n"{}"\n'.format(a, b, text.replace('"', '""')) for a, b, text in segments)
    return out


def eaf(tiers, refer=None):
    """``refer`` gives each reference tier's parent and texts."""
    slots, body = "", ""
    for name, segments in tiers.items():
        body += f'<TIER TIER_ID="{name}" LINGUISTIC_TYPE_REF="said">\n'
        for n, (a, b, text) in enumerate(segments):
            for end, time in enumerate((a, b)):
                slots += f'<TIME_SLOT TIME_SLOT_ID="{name}{n}.{end}" TIME_VALUE="{time * 1000:.0f}"/>\n'
            times = f'TIME_SLOT_REF1="{name}{n}.0" TIME_SLOT_REF2="{name}{n}.1"'
            body += annotation("ALIGNABLE", f"{name}{n}", times, text)
        body += "</TIER>\n"
    for name, (parent, texts) in (refer or {}).items():
        body += f'<TIER TIER_ID="{name}" PARENT_REF="{parent}" LINGUISTIC_TYPE_REF="free">\n'
        for n, text in enumerate(texts):
            if text is not None:
                body += annotation("REF", f"{name}{n}", f'ANNOTATION_REF="{parent}{n}"', text)
        body += "</TIER>\n"
    return document(slots, body)


def annotation(kind, key, attributes, text):
    value = f"<ANNOTATION_VALUE>{escape(text)}</ANNOTATION_VALUE>"
    inner = f'<{kind}_ANNOTATION ANNOTATION_ID="{key}" {attributes}>{value}</{kind}_ANNOTATION>'
    return f"<ANNOTATION>{inner}</ANNOTATION>\n"


def document(slots, tiers):
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<ANNOTATION_DOCUMENT FORMAT="3.0">\n'
        f"<TIME_ORDER>\n{slots}</TIME_ORDER>\n{tiers}</ANNOTATION_DOCUMENT>\n"
    )


WRITERS = {
    "eaf": lambda segments: eaf({"tx": segments}),
    "elan-tab": elan_tab,
    "textgrid": lambda segments: textgrid({"tx": segments}),
    "srt": srt,
    "vtt": vtt,
    "stm": stm,
    "ctm": ctm,
    "whisper": whisper,
    "whisper-tsv": whisper_tsv,
}
