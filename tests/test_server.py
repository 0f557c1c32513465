"""`neighbor-tagger serve`, over real connections."""

import multiprocessing
import random
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import httpx
import pytest
from huggingface_hub import InferenceClient
from samples import ROWS, TEXTS, row, typed, write_rows
from servers import serving

from neighbor_tagger import BertForNeighborTokenCopy
from neighbor_tagger.app.cli import main
from neighbor_tagger.storage_neighbor_tagger import lock

TOKEN = "a-token-for-these-tests"


@pytest.fixture(scope="module")
def shared(new_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    new_model().save_pretrained(folder)
    with serving(folder, "--max-bytes", 200_000) as client:
        client.folder = folder
        yield client


@pytest.fixture
def server(shared, new_model):
    """The shared server, whose folder holds the usual model again."""
    new_model().save_pretrained(shared.folder)
    return shared


def spans(server, text, **parameters):
    reply = server.post("/", json={"inputs": text, "parameters": parameters}).raise_for_status()
    return [(span["word"], span["entity_group"]) for span in reply.json()]


def stored(folder):
    return {example.text for example in BertForNeighborTokenCopy.from_pretrained(folder).list_examples()}


def test_the_hubs_client_gets_the_spans_of_tag(server, model):
    client = InferenceClient(model=server.url, token="hf_none")
    for text in (*TEXTS[:2], "😀 Ada\nleft for Tokyo", ""):
        got, expected = client.token_classification(text), model.tag(text).spans
        assert [(s.start, s.end, s.word, s.entity_group) for s in got] == [
            (s.start, s.end, s.text, s.label) for s in expected
        ]
        assert [s.score for s in got] == pytest.approx([s.score for s in expected], abs=1e-4)


def test_parameters_lists_and_health(server):
    assert server.get("/health").json() == {"status": "ok"}
    reply = server.post("/", json={"inputs": TEXTS, "parameters": {"decode": "dp", "explain": True}}).json()
    assert [span["evidence"][0]["label"] for span in reply[2]] == ["person", "city"]
    assert spans(server, "Ada saw Tokyo", ignore_labels=["O", "city"]) == [("Ada", "person")]
    assert spans(server, ["Ada", "left"], is_split_into_words=True) == [("Ada", "person")]


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/", b"{", 400, "JSON"),
        ("/", b"\xff", 400, "UTF-8"),
        ("/", b"[" * 100_000, 400, "nest"),
        ("/", b'{"text": "a"}', 400, '"inputs"'),
        ("/", b'{"inputs": ["a", 3]}', 400, "Input 2"),
        ("/", b'{"inputs": "a", "parameters": {"decod": "dp"}}', 400, "Did you mean 'decode'"),
        ("/", b'{"inputs": "a", "parameters": {"ignore_labels": 3}}', 400, "ignore_labels"),
        ("/", b'{"inputs": "a", "parameters": {"num_neighbors": [1]}}', 400, "num_neighbors"),
        ("/", b'{"inputs": "a", "parameters": {"inputs": 1}}', 400, "not a parameter"),
        ("/review/file?name=a.csv", b"id,body\n1,a", 400, 'with the text "text"'),
        ("/", b" " * 200_001, 413, "200,000 bytes"),
        ("/examples", b'{"examples": []}', 400, "examples"),
        ("/examples", b'{"examples": [{"tokens": ["a"], "tags": []}]}', 400, "1 words and 0 tags"),
        ("/undo/nothing", b"", 404, "undone"),
        ("/review/text", b'{"text": "a", "rules": [{"label": "x", "pattern": "("}]}', 400, "not a regular expression"),
        ("/review/text", b'{"text": "a", "rules": [{"label": "x", "pattern": "(a{999}){999}"}]}', 400, "repeats"),
        ("/review/file?name=a.pdf", b"%PDF", 400, "a.pdf is a .pdf file"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_request_is_told_why(shared, path, body, status, cause):
    reply = shared.post(path, content=body)
    assert reply.status_code == status
    assert cause in reply.json()["error"]


def test_a_body_of_unstated_size_is_limited_too(shared):
    assert shared.post("/", content=iter([b" " * 150_000] * 2)).status_code == 413


def test_a_stored_text_of_several_sentences_is_reviewed_whole(server):
    whole = "We met Ada. The soup\nwas late."
    server.post("/examples", json={"examples": [{"text": whole, "spans": []}]})
    cards = server.post("/review/text", json={"text": f"It rained. We left.\n\n{whole}\n"}).json()["cards"]
    assert [(c["text"], c["in_memory"]) for c in cards] == [("It rained.", False), ("We left.", False), (whole, True)]


def test_the_page_opens_label_studio_tasks(shared):
    tasks = [{"id": 1, "data": {"text": "We met Ada."}, "annotations": []}, {"id": 2, "data": {"body": "It rained."}}]
    assert shared.post("/review/file?name=tasks.json", json=tasks).json() == {"texts": ["We met Ada.", "It rained."]}


def test_listing_adding_removing_and_undoing(server):
    added = server.post("/examples", json={"examples": [row("hot soup/food")]}).json()
    assert "hot soup" in stored(server.folder)
    assert spans(server, "Ada saw soup") == [("Ada", "person"), ("soup", "food")]
    for query in ({"search": "SOUP"}, {"label": "food"}, {"search": added["ids"][0]}):
        assert [example["id"] for example in server.get("/examples", params=query).json()["examples"]] == added["ids"]
    before = server.get("/examples").json()
    changed = server.post("/examples", json={"examples": [row("hot/city soup")]}).json()
    assert server.post(f"/undo/{added['edit']}").status_code == 409
    removed = server.delete(f"/examples/{added['ids'][0]}").json()
    assert "hot soup" not in stored(server.folder)
    for edit in (removed, changed):
        server.post(f"/undo/{edit['edit']}").raise_for_status()
    assert server.get("/examples").json() == before
    assert server.delete("/examples/0").status_code == 404


def test_rules_offer_varied_sentences_for_every_label(shared):
    text = "\n".join(
        [
            *(f"Day {i} had soup." for i in range(99)),
            "Soupy PHO costs $4.50 here.",
            "Nothing.",
            "The train to Tokyo was late.",
        ]
    )
    rules = [{"label": "dish", "terms": ["soup", " pho", "train"]}, {"label": "price", "pattern": r"\$[\d.]+"}]
    cards = shared.post("/review/text", json={"text": text, "rules": rules}).json()["cards"]
    marked = [[card["text"][span["start"] : span["end"]] for span in card["spans"]] for card in cards]
    assert (len(cards), sorted(marked[:2])) == (20, [["PHO", "$4.50"], ["soup"]])


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.example"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "other.example"},
    ],
)
def test_another_site_can_neither_read_nor_edit(server, headers):
    replies = (
        server.get("/examples", headers=headers),
        server.post("/examples", json={"examples": [row("a")]}, headers=headers),
    )
    assert [reply.status_code for reply in replies] == [403, 403]
    assert len(stored(server.folder)) == len(ROWS)


def test_another_address_needs_a_token(run, folder, monkeypatch):
    monkeypatch.delenv("NEIGHBOR_TAGGER_TOKEN", raising=False)
    assert "needs a token" in run("serve", folder, "--host", "0.0.0.0", status=1).err
    assert "at least 16" in run("serve", folder, "--token", "short", status=1).err
    assert "holds a model" in run("serve", folder, "--new", "--port", 0, status=1).err


def test_a_token_and_a_full_queue(folder):
    with serving(folder, "--token", TOKEN, "--max-queue", 1) as server:
        assert server.get("/examples").status_code == 401
        assert server.get("/examples", headers={"Authorization": "Bearer wrong"}).status_code == 401
        server.headers["Authorization"] = f"Bearer {TOKEN}"
        with ThreadPoolExecutor(8) as pool:
            replies = list(pool.map(lambda _: server.post("/", json={"inputs": "Ada left. " * 1000}), range(8)))
        assert {reply.status_code for reply in replies} == {200, 429}


def test_the_server_and_the_command_line_lose_no_edit(server, tmp_path):
    def by_command(i):
        assert main(["add", str(server.folder), str(write_rows(tmp_path / f"{i}.jsonl", [row(f"file {i}")]))]) == 0

    with ThreadPoolExecutor(2) as pool:
        commands = pool.submit(lambda: list(map(by_command, range(8))))
        for i in range(8):
            server.post("/examples", json={"examples": [row(f"request {i}")]}).raise_for_status()
        commands.result()
        with lock(server.folder):
            waiting = pool.submit(server.post, "/examples", json={"examples": [row("last")]})
            assert spans(server, "Ada left") == [("Ada", "person")]
            assert not waiting.done()
        waiting.result().raise_for_status()
    assert len(stored(server.folder)) == server.get("/info").json()["examples"] == len(ROWS) + 17


def test_many_clients_never_see_half_an_edit(server):
    """Each edit gives two texts one label, so a reply with two labels would come from the middle of one."""
    texts, done = ["hot soup", "cold flour"], threading.Event()

    def edit(i):
        examples = [typed(f"hot [soup](l{i % 2})"), typed(f"cold [flour](l{i % 2})")]
        server.post("/examples", json={"examples": examples, "checked_labels": ["l0", "l1"]}).raise_for_status()

    def client(number):
        seen = set()
        while not done.is_set():
            reply = server.post("/", json={"inputs": texts if number else [3]})
            assert reply.status_code == (200 if number else 400)
            seen |= {tuple(found[0]["entity_group"] for found in reply.json())} if number else set()
        return seen

    edit(0)
    with ThreadPoolExecutor(32) as pool:
        clients = [pool.submit(client, number) for number in range(32)]
        try:
            list(map(edit, range(1, 12)))
        finally:
            done.set()
    assert set().union(*(one.result() for one in clients)) == {("l0", "l0"), ("l1", "l1")}


def test_killed_fifty_times_it_keeps_every_acknowledged_edit(folder):
    context = multiprocessing.get_context("forkserver")  # imports once, and not fifty times
    context.set_forkserver_preload(
        ["neighbor_tagger.app.server.routes", "transformers.models.bert.modeling_bert", "uvicorn"]
    )
    generator, numbers, acknowledged = random.Random(0), count(), set()
    for _ in range(50):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        process = context.Process(target=main, args=(["serve", str(folder), "--port", str(port)],), daemon=True)
        process.start()
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as client:
            listed = None
            while listed is None:
                assert process.is_alive()
                time.sleep(0.02)
                with suppress(httpx.ConnectError):
                    listed = client.get("/examples?limit=1000&search=edit").json()["examples"]
            assert acknowledged <= {example["text"] for example in listed}
            threading.Timer(generator.uniform(0, 0.15), process.kill).start()
            with suppress(httpx.TransportError):
                for text in (f"edit {number}" for number in numbers):
                    client.post("/examples", json={"examples": [row(text)]}).raise_for_status()
                    acknowledged.add(text)
        process.join()
    assert acknowledged
    assert acknowledged <= stored(folder)
