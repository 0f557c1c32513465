"""The review page and exported HTML, in Chromium."""

import functools
import os
import shutil
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect, sync_playwright
from samples import PLAIN_ROWS, ROWS, marked_spans, random_rows, row, typed
from servers import serving

from neighbor_tagger import BertForNeighborTokenCopy

MARKUP = "<img src=x onerror=alert(1)>"
LABEL = "<b>food</b>"


@pytest.fixture(scope="module")
def browser():
    executable = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    if not executable:
        pytest.skip("needs Chromium: install it, or name it in CHROMIUM")
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def page(browser):
    """Fails the test on a script error, a dialog, or a request that leaves this machine."""
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda r: r.url.startswith(("http://127.0.0.1:", "file:")) or faults.append(r.url))
    yield page
    page.context.close()
    assert not faults


def click(page, name, within=None):
    (within or page).get_by_role("button", name=name, exact=True).click()
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")


def card(page, text):
    return page.locator(".card", has_text=text)


def word(page, sentence, text):
    return card(page, sentence).locator("[data-word]").get_by_text(text, exact=True)


def saved(folder):
    return {e.text: marked_spans(e) for e in BertForNeighborTokenCopy.from_pretrained(folder).list_examples()}


def test_the_correction_loop(page, folder):
    first = f"😀 Ada saw hot soup {MARKUP}"
    with serving(folder) as server:
        page.goto(server.url)
        page.get_by_label("Text", exact=True).fill(f"{first}\nThe soup was late .")
        click(page, "Tag")
        expect(card(page, "😀")).to_contain_text("onerror=alert(1)>")
        word(page, "😀", "Ada").click()
        expect(page.locator(".evidence").first).to_contain_text("Nobody saw Adaperson at the station")
        expect(page.locator(".evidence").first).to_contain_text("% · b.conll:9")

        click(page, "city", page.locator("aside"))
        click(page, "End a word later")
        expect(card(page, "😀").locator("mark").first).to_have_text("Ada sawcity")
        click(page, "Unmark")
        hot, soup = (word(page, "😀", text).bounding_box() for text in ("hot", "soup"))
        page.mouse.move(hot["x"] + 2, hot["y"] + 8)
        page.mouse.down()
        page.mouse.move(soup["x"] + soup["width"] - 2, soup["y"] + 8, steps=3)
        page.mouse.up()
        expect(page.locator(".chosen")).to_have_text("hot soup")
        page.get_by_label("A new label").fill(LABEL)
        click(page, "Add")
        click(page, "Start a word later")
        click(page, "Save as example", card(page, "😀"))
        assert saved(folder)[first][0] == ("soup", LABEL)
        expect(card(page, "😀")).to_contain_text("✓ An example")
        expect(card(page, "was late").locator("mark")).to_have_text([f"soup{LABEL}"])
        word(page, "was late", "soup").click()
        expect(page.locator(".evidence")).to_contain_text(f"hot soup{LABEL} {MARKUP}")
        assert page.locator("img, b").count() == 0

        click(page, "Undo")
        expect(card(page, "was late")).not_to_contain_text(LABEL)
        assert first not in saved(folder)

        click(page, "Examples")
        page.get_by_label("Search", exact=True).fill("garden")
        click(page, "Search")
        click(page, "Delete")
        expect(page.locator("#summary")).to_have_text("0 examples")
        assert len(saved(folder)) == len(ROWS) - 1
        click(page, "Undo")
        assert len(saved(folder)) == len(ROWS)


def test_a_save_corrects_the_stored_example_and_claims_only_the_labels_seen(page, folder):
    with serving(folder) as server:
        page.goto(server.url)
        page.get_by_label("Text", exact=True).fill("The train to Tokyo was late.\nhot soup")
        click(page, "Tag")
        word(page, "Tokyo", "Tokyo").click()
        click(page, "person", page.locator("aside"))
        word(page, "hot", "soup").click()
        page.get_by_label("A new label").fill("food")
        click(page, "Add")
        for text in ("hot", "Tokyo"):
            click(page, "Save as example", card(page, text))
    model = BertForNeighborTokenCopy.from_pretrained(folder)
    [example] = model.list_examples(source="b.conll:1")
    assert (marked_spans(example), example.checked_labels) == ([("Tokyo", "person")], {"city", "person"})
    assert model.num_examples == len(ROWS) + 1


def test_an_audit_a_file_and_a_token(page, new_model, tmp_path):
    new_model([*random_rows(60), row("we met Tokyo/person on the train")]).save_pretrained(folder := tmp_path / "model")
    (tmp_path / "texts.csv").write_text("id,text\n1,we met Tokyo on the train\n2,Ada left\n3,garden house\n")
    with serving(folder, "--token", "sixteen-characters") as server:
        page.goto(server.url)
        page.get_by_label("This server needs its token").fill("sixteen-characters")
        click(page, "Open")
        page.locator("#file").set_input_files(tmp_path / "texts.csv")
        expect(page.locator("#summary")).to_have_text("3 sentences, the least certain first")
        sure = [int(text.split("%")[0]) for text in page.locator(".side .note").all_inner_texts()[:2]]
        assert sure == sorted(sure)
        expect(page.locator(".card").last).to_contain_text("✓ An example")
        click(page, "Audit")
        expect(page.locator(".card").first).to_contain_text("The other examples suggest city")
        click(page, "Edit", page.locator(".card").first)
        word(page, "we met", "Tokyo").click()
        click(page, "city", page.locator("aside"))
        click(page, "Save")
        assert saved(folder)["we met Tokyo on the train"] == [("Tokyo", "city")]


def test_starting_from_nothing_with_terms_and_an_expression(page, encoder, tmp_path):
    with serving(tmp_path / "new", "--new", "--encoder", encoder()) as server:
        page.goto(server.url)
        page.get_by_label("Text", exact=True).fill("The soup was $5. It is late. We saw soup there.")
        page.get_by_label("Rule's label").fill("food")
        page.get_by_label("Terms or expression").fill("Soup, flour")
        click(page, "Another label")
        page.get_by_label("Rule's label").last.fill("price")
        page.get_by_label("Rule's kind").last.select_option("pattern")
        page.get_by_label("Terms or expression").last.fill(r"\$\d+")
        click(page, "Find sentences")
        expect(page.locator("#summary")).to_have_text("2 of 3 sentences")
        click(page, "Save as example", card(page, "The soup"))
        assert saved(tmp_path / "new") == {"The soup was $5.": [("soup", "food"), ("$5", "price")]}
        click(page, "Review")
        click(page, "Tag")
        expect(card(page, "We saw").locator("mark")).to_have_text(["soupfood"])


def test_correcting_a_plain_tag(page, new_model, tmp_path):
    new_model(PLAIN_ROWS).save_pretrained(tmp_path)
    with serving(tmp_path) as server:
        page.goto(server.url)
        page.get_by_label("Text", exact=True).fill("The rose")
        click(page, "Tag")
        word(page, "The", "rose").click()
        click(page, "NOUN", page.locator("aside"))
        click(page, "Save as example")
        assert saved(tmp_path)["The rose"] == [("The", "DET"), ("rose", "NOUN")]


def test_a_page_of_another_site_can_neither_read_nor_edit(page, folder, tmp_path):
    script = """async ([url, body]) => {
        await fetch(url, {method: "POST", mode: "no-cors", body}).catch(() => {});
        return fetch(url).then((reply) => reply.text(), () => "refused");
    }"""
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with serving(folder) as server, ThreadingHTTPServer(("127.0.0.1", 0), handler) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{other.server_port}/")
        body = '{"examples": [{"text": "planted", "spans": []}]}'
        assert page.evaluate(script, [f"{server.url}/examples", body]) == "refused"
        other.shutdown()
    assert "planted" not in saved(folder)


@pytest.mark.parametrize("decode", ["marginal", "dp"])
def test_exported_html_quotes_examples_only_when_asked(page, new_model, run, tmp_path, decode):
    model = new_model([typed(f"Secret [soup]({LABEL}) was late {MARKUP}", source="<i>secret</i>")])
    model.save_pretrained(tmp_path / "model")
    command = ["tag", tmp_path / "model", "--text", f"The soup {MARKUP}", "--decode", decode]
    assert "ecret" not in run(*command, "--format", "html").out
    run(*command, "--explain", "-o", tmp_path / "page.html")
    page.goto((tmp_path / "page.html").as_uri())
    expect(page.locator("mark").first).to_have_text(f"soup{LABEL}")
    expect(page.locator("details")).to_contain_text(f"was late {MARKUP} (<i>secret</i>)")
    assert page.locator("img, script").count() == 0
    segments = model.tag(f"The soup {MARKUP}", decode=decode).segments
    assert page.locator(".nt-origin b").all_text_contents() == [
        s.origin.text[s.origin.start : s.origin.end] for s in segments
    ]


def test_results_draw_themselves_in_a_notebook(page, model):
    for shown in (model.tag("Ada left <b>"), model.tag(["Ada left <b>"])):
        page.set_content(shown._repr_html_())
        expect(page.locator("mark").first).to_have_text("Adaperson")
        assert page.locator("b").count() == 0
