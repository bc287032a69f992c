import json

import jsonschema
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from statecast_engine import ProgramError, World
from statecast_engine.checking.verdict import check
from statecast_engine.document.schema import json_schema
from tests.engine.rig import EXAMPLES, ROOT, findings, made, run

QUEST = (EXAMPLES / "quest.yaml").read_text()


@pytest.mark.parametrize(
    "data",
    [
        b"\xef\xbb\xbf" + QUEST.encode(),
        QUEST.replace("\n", "\r\n").encode(),
        QUEST.replace("\n", "\r").encode(),
        QUEST.encode("utf-16"),
        QUEST.replace("\n    ", "\n\t\t").replace("\n  ", "\n\t").encode(),
        QUEST.replace("\n", "  \n\n").encode(),
        QUEST.replace("\ntypes:", "\nTypes:").replace("color:", "Colour:").encode(),
        QUEST.replace('"#3565c8"', "#3565c8").encode(),
        QUEST.replace('"You found the key"', "\u201cYou found the key\u201d").encode("cp1252"),
    ],
    ids=["bom", "crlf", "cr", "utf16", "tabs", "blank-lines", "case", "bare-hex", "curly-quotes"],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, data):
    (tmp_path / "world.yaml").write_bytes(data)
    world = World.load(tmp_path / "world.yaml")
    assert run(world, 3, "d").digest() == run(World(QUEST), 3, "d").digest()


def test_no_on_and_1e3_mean_what_the_author_meant():
    world = made("""
        name: no
        facts: {gold: 1e3, cheats: no, lamp: on, country: "no", code: 007, clock: 1:30}
        entities: {switch: {attributes: {mode: off}}}
        rules:
          flip: {on: start, do: switch.mode = "auto"}
    """)
    assert world.program.document.name == "no"
    assert world.facts == {
        "gold": 1000, "cheats": False, "lamp": True, "country": "no", "code": 7, "clock": "1:30",
    }  # fmt: skip
    assert world["switch"]["mode"] == "auto"


@pytest.mark.parametrize(
    "text", ["facts:\n  gold: 1\n  gold: 2", '{"facts": {\n"gold": 1,\n"gold": 2}}']
)
def test_a_duplicate_key_is_an_error_with_both_lines(text):
    (finding,) = findings(text)
    assert (finding.line, finding.cause) == (3, "duplicate key `gold`, first given on line 2")


def test_an_empty_file_is_an_empty_world():
    assert run(World("# Nothing yet.\n"), 2).names() == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("#" * 2**20 + "\n", "1,048,576 bytes"),
        ("facts: " + "{a: " * 40 + "1" + "}" * 40, "32 levels"),
        (
            "a0: &a0 [x, x]\n"
            + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
            "200,000 values",
        ),
        ("win: " + "1 + " * 600 + "1", "2,000 characters"),
        ("entities: {rock: {count: 250001}}", "250,?000"),
        ("name: !!python/object/apply:os.getcwd []", "YAML tag"),
        ("version: 2", "(?s)version 2.*upgrade"),
        ("color: #c04030\nfacts: " + "[" * 500_000, "32 levels"),
    ],
    ids=["size", "nesting", "aliases", "formula", "entities", "tag", "version", "brackets"],
)
def test_what_is_past_a_limit_is_refused_by_name(text, cause):
    with pytest.raises(ProgramError, match=cause):
        World(text)


def test_the_published_schema_is_the_current_one():
    assert json.loads((ROOT / "docs" / "world.schema.json").read_text()) == json_schema()


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.yaml")), ids=lambda path: path.stem)
def test_an_example_passes_the_schema_and_is_the_same_world_as_json(path, monkeypatch):
    monkeypatch.chdir(EXAMPLES)  # Text has no folder of its own to find a model in.
    # PyYAML follows YAML 1.1, in which `on` is a flag; editors follow 1.2.
    data = yaml.safe_load(path.read_text().replace(" on:", ' "on":').replace("{on:", '{"on":'))
    jsonschema.validate(data, json_schema())
    assert run(World(json.dumps(data)), 3).digest() == run(World.load(path), 3).digest()
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(data | {"types": {"cat": {"siez": [1, 1, 1]}}}, json_schema())


@given(st.integers(0, len(QUEST)), st.integers(0, 12), st.text(":-[]{}()\"' \n#.,=x0", max_size=3))
def test_a_damaged_program_gives_findings_and_never_a_traceback(start, length, insert):
    text = QUEST[:start] + insert + QUEST[start + length :]
    for finding in check(text, ticks=1).findings:
        assert finding.cause and 0 <= finding.line <= text.count("\n") + 1


def test_a_hex_colour_inside_text_stays_text():
    world = World('description: "a ball, color: #fff, red"\nsky: {color: #abc}')
    document = world.program.document
    assert (document.description, document.sky.color) == ("a ball, color: #fff, red", "#abc")
