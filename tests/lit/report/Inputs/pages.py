"""Writes campaigns as docs/fuzzing.md describes them, and reads their pages back."""

import json
import os
import sys
from html.parser import HTMLParser
from pathlib import Path

from harness import expect

folder = Path(sys.argv[1])
WITHOUT_TRITON = os.environ | {"TILECHECK_PYTHON": "/no/such/python"}

KERNEL = """\
tt.func public @k(%out: !tt.ptr<i32>) {
  %one = arith.constant 1 : i32
  tt.store %out, %one : !tt.ptr<i32>
  tt.return
}
"""


def write_tensors(path, name, values):
    """One buffer of i32, as safetensors."""
    data = b"".join(value.to_bytes(4, "little", signed=True) for value in values)
    entry = {"dtype": "I32", "shape": [len(values)], "data_offsets": [0, len(data)]}
    header = json.dumps({name: entry}).encode()
    path.write_bytes(len(header).to_bytes(8, "little") + header + data)


def finding(name, files=None, size=1, grid=1, buffer="out", **fields):
    """`files` are added to its folder, or replace those of a small case."""
    record = {
        "name": name,
        "verdict": "crash",
        "against": "passes",
        "pass": "some-pass",
        "target": "cuda:90",
        "signature": f"crash of {name}",
        "fingerprint": "",
        "message": f"message of {name}",
        "triton": "3.6.0",
        "seed": 7,
        "count": 1,
        "first_seen": 10,
        "confirmed": True,
        "reduced": True,
        "suppressed": False,
        "ops_before": 90,
        "ops_after": 5,
    } | fields
    case = {
        "format": 1,
        "kernel": "kernel.ttir",
        "grid": [grid, 1, 1],
        "args": [{"buffer": buffer, "offset": 0}],
        "target": "cuda:90",
    }

    def write(path):
        path.mkdir(parents=True)
        write_tensors(path / "inputs.safetensors", buffer, [0] * size)
        own = {"case.json": json.dumps(case), "finding.json": json.dumps(record)}
        for file, text in ({"kernel.ttir": KERNEL} | own | (files or {})).items():
            (path / file).write_text(text)

    return record, write


def campaign(name, findings=(), programs=100, totals=None, coverage=None, **setup):
    path = folder / name
    path.mkdir(parents=True)
    for record, write in findings:
        write(path / "findings" / record["name"])
    record = {
        "format": 1,
        "setup": {
            "against": "passes",
            "target": "",
            "first_seed": 0,
            "shard_index": 0,
            "shard_count": 1,
            "launches": 2,
            "source": {},
            "triton": "3.6.0",
            "tilecheck": "0.1.0",
        }
        | setup,
        "totals": {
            "programs": programs,
            "launches": 2 * programs,
            "seconds": programs / 2,
            "triton_seconds": programs * 0.75,
            "tilecheck_seconds": programs * 0.25,
            "reducing_seconds": 0,
            "verdicts": {"agree": programs},
            "suppressed": {},
            "ungrouped": {},
            "reasons": [],
        }
        | (totals or {}),
        "coverage": {"ops": {}, "features": {}, "sizes": {}, "passes": {}} | (coverage or {}),
        "findings": [record for record, _ in findings],
    }
    (path / "campaign.json").write_text(json.dumps(record))
    return path


class Node:
    def __init__(self, tag, attributes):
        self.tag, self.attributes, self.children = tag, dict(attributes), []

    @property
    def text(self):
        return "".join(c if isinstance(c, str) else c.text for c in self.children)

    def walk(self):
        for child in self.children:
            if isinstance(child, Node):
                yield child
                yield from child.walk()

    def all(self, tag, style=None):
        return [
            node
            for node in self.walk()
            if node.tag == tag and style in [None, *node.attributes.get("class", "").split()]
        ]

    def by_id(self, name):
        return next((node for node in self.walk() if node.attributes.get("id") == name), None)

    def rows(self):
        rows = [[cell.text for cell in row.all("td")] for row in self.all("tr")]
        return [row for row in rows if row]


class Parser(HTMLParser):
    """Also checks that every element is closed, in order."""

    def __init__(self):
        super().__init__()
        self.open = [Node("", [])]

    def handle_starttag(self, tag, attrs):
        node = Node(tag, attrs)
        self.open[-1].children.append(node)
        if tag != "meta":
            self.open.append(node)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        self.open[-1].children.append(data)

    def handle_comment(self, data):
        raise AssertionError(f"text became a comment: {data}")


def read_page(path):
    parser = Parser()
    parser.feed(Path(path).read_bytes().decode())
    parser.close()
    (root,) = parser.open
    return root


def report(*words):
    """The answer and the page. No Triton can be found."""
    result = expect("agree", "wrote", "report", *words, env=WITHOUT_TRITON)
    return result, read_page(result["page"])


def warnings_of(result):
    return [f"{each['place']}: {each['message']}" for each in result["warnings"]]
