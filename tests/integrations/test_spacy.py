import inspect
import runpy
import sys
import unicodedata

import pytest

from garim.detect.scanner import Scanner
from garim.errors import DetectorError
from garim.integrations.spacy import SpacyDetector


@pytest.fixture
def spacy():
    return pytest.importorskip("spacy")


@pytest.fixture
def pipeline(spacy):
    nlp = spacy.blank("xx")
    people = ["Ada Byron", "김지은", "김민수는", "김민수님께"]
    nlp.add_pipe("entity_ruler").add_patterns(
        [{"label": "PERSON", "pattern": name} for name in people]
        + [{"label": "GPE", "pattern": "Leeds"}]
    )
    return nlp


def found(detector, text):
    return [(text[start:end], kind) for start, end, kind in Scanner((), {}, [detector]).scan(text)]


def test_people_are_found_without_their_particles(pipeline):
    names = found(SpacyDetector(pipeline), "Ada Byron of Leeds, 김지은 김민수는 김민수님께")
    assert names == [(name, "person") for name in ("Ada Byron", "김지은", "김민수", "김민수")]


def test_other_labels_can_be_given_a_kind(pipeline):
    detector = SpacyDetector(pipeline, {"GPE": "address"})
    assert found(detector, "Ada Byron of Leeds") == [("Leeds", "address")]


def test_offsets_hold_in_decomposed_text(pipeline):
    text = unicodedata.normalize("NFD", "담당 김지은 확인")
    assert found(SpacyDetector(pipeline), text) == [(text.split()[1], "person")]


def test_no_name_is_lost_between_the_pieces_of_a_long_text(pipeline):
    pipeline.max_length = 25_000
    assert found(SpacyDetector(pipeline), "Ada Byron, " * 6000) == [("Ada Byron", "person")] * 6000


def test_a_pipeline_that_could_find_nobody_is_refused(spacy):
    with pytest.raises(DetectorError, match="none of the labels"):
        SpacyDetector(spacy.blank("en"))


def test_a_pipeline_for_another_language_is_not_shown_korean(spacy):
    nlp = spacy.blank("en")
    patterns = [{"label": "PERSON", "pattern": name} for name in ("John", "이상한")]
    nlp.add_pipe("entity_ruler").add_patterns(patterns)
    assert found(SpacyDetector(nlp), "이상한 John에게") == [("John", "person")]


def test_a_missing_pipeline_is_named(spacy):
    with pytest.raises(DetectorError, match="'xx_absent' is not installed"):
        SpacyDetector("xx_absent")


def test_a_missing_spacy_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "spacy", None)
    unloaded = runpy.run_path(inspect.getfile(SpacyDetector))["SpacyDetector"]
    with pytest.raises(DetectorError, match=r"garim\[spacy\]"):
        unloaded("en_core_web_sm")


def test_a_trained_english_pipeline_finds_a_name(spacy):
    pytest.importorskip("en_core_web_sm")
    text = "Please update Sarah Connor's address in Chicago."
    assert found(SpacyDetector("en_core_web_sm"), text) == [("Sarah Connor", "person")]
