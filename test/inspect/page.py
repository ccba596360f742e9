"""`weft show --html`, as text and as headless Chromium builds and draws it: page.py WEFT [CHROMIUM]"""

import re
import sys
from dataclasses import dataclass, field
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
from PIL import Image

import tap

WEFT = tap.Program(sys.argv[1])

MARKUP = "</pre><script>document.title = 1</script><img src=x> &lt; 'é'"
BLUR = f"""input src(x, y): u8;
param reach: i32 = 1;
func edge = repeat_edge(src);
across(x, y) = u16(edge(x - reach, y)) + edge(x + reach, y);
down(x, y) = require(reach > 0, across(x, y - 1) + across(x, y + 1), "{MARKUP}") + src(x, y);
output down;
down.split(y, strip, y, 8).parallel(strip).vectorize(x, 8);
across.store_at(down, strip).compute_at(down, y);
"""


@dataclass
class Element:
    tag: str
    attributes: dict[str, str | None]
    text: str = ""
    inside: list["Element"] = field(default_factory=list)

    def all(self, tag: str) -> list["Element"]:
        return [element for element in self.inside if element.tag == tag]

    def part(self, name: str) -> "Element":
        return next(element for element in self.inside if element.attributes.get("id") == name)

    def rows(self) -> dict[str, list[str]]:
        rows = [[" ".join(cell.text.split()) for cell in row.all("td")] for row in self.all("tr")[1:]]
        return {row[0]: row[1:] for row in rows}


class Parser(HTMLParser):
    """Insists that each element ends inside its parent."""

    def __init__(self) -> None:
        super().__init__()
        self.open = [Element("", {})]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        element = Element(tag, dict(attrs))
        for outer in self.open:
            outer.inside.append(element)
        self.open += [element] * (tag != "meta")

    def handle_endtag(self, tag: str) -> None:
        assert self.open.pop().tag == tag

    def handle_data(self, data: str) -> None:
        for element in self.open:
            element.text += data


def parse(html: str) -> Element:
    parser = Parser()
    parser.feed(html)
    (page,) = parser.open
    return page


def show(words: str) -> Element:
    return parse(WEFT.succeed(f"show blur.weft --html {words}"))


def test_the_graph_has_an_edge_for_each_read() -> None:
    funcs = show("").part("graph").all("g")
    readers = {
        func.attributes["data-func"]: [path.attributes["data-reader"] for path in func.all("path")] for func in funcs
    }
    assert readers == {"src": ["edge", "down"], "edge": ["across"], "across": ["down"], "down": []}, readers
    assert [func.text.split(": ")[1] for func in funcs] == [
        "u8 input",
        "u8 inline",
        "u16 at loop y of down",
        "u16 output",
    ]


def test_the_loop_nest_is_that_of_the_listing() -> None:
    loops = show("--target aarch64-linux").part("loops")
    lines = [element.text for element in loops.inside if element.tag in ("summary", "div")]
    assert lines == [line.strip() for line in WEFT.succeed("show blur.weft --loops").splitlines()]


def test_arguments_turn_formulas_into_numbers() -> None:
    assert "down.x.extent" in show("").part("bounds").rows()["across"][1]
    page = show("src=in.npy reach=3 --size 20x16 --min 10,0")
    bounds = page.part("bounds").rows()
    assert bounds["src"][1] == "x: 7 to 32 y: 0 to 16", bounds
    assert bounds["across"][:2] == ["loop y of down", "x: 10 to 29 y: -1 to 16"], bounds
    assert page.part("allocations").rows() == {
        "across": ["loop strip of down", "on the heap", "x: 20 y: 4, folded", "160 B"]
    }
    assert show("src=in.npy --size 3x2").part("bounds").rows()["across"][1] == "x: 0 to 2 y: -1 to 2"


def test_the_profile_is_there_only_if_asked_for() -> None:
    rows = show("src=in.npy --profile --seconds 0").part("profile").rows()
    assert rows["across"][4:6] == ["1,200", "1.15"] and rows["down"][4:6] == ["960", "1.00"], rows
    assert "profile" not in [element.attributes.get("id") for element in show("src=in.npy").inside]


def test_mistakes_give_no_page() -> None:
    WEFT.refuse("show blur.weft --html --target interp", "nothing to show")
    WEFT.refuse("show blur.weft --html --profile", "src")
    WEFT.refuse("show blur.weft --html src=in.npy reach=1.5", "reach")
    WEFT.refuse("show blur.weft --html --loops", "only one", status=2)


def assert_text_stays_text(page: Element, title: str) -> None:
    assert page.all("title")[0].text == page.all("h1")[0].text == title
    assert MARKUP in page.part("algorithm").text
    assert not page.all("script") and not page.all("img") and not page.all("b")
    assert not any(name in ("src", "href") for element in page.inside for name in element.attributes)
    assert not re.search(r"url\(|@import", page.all("style")[0].text)


def test_a_users_text_stays_text_in_the_browser() -> None:
    title = '<b>"my" & blur.weft'
    Path(title).write_text(BLUR)
    Path("page.html").write_text(WEFT.succeed(f"show '{title}' --html"))
    assert_text_stays_text(parse(Path("page.html").read_text()), title)
    for chromium in sys.argv[2:]:
        alone = ["--no-sandbox", "--disable-gpu", "--user-data-dir=data", "--host-resolver-rules=MAP * ~NOTFOUND"]
        wanted = ["--dump-dom", "--screenshot=page.png", "--window-size=1000,600", Path("page.html").resolve().as_uri()]
        assert_text_stays_text(parse(tap.execute([chromium, "--headless", *alone, *wanted]).stdout), title)
        is_blue = np.all(np.array(Image.open("page.png").convert("RGB")) == (0x2F, 0x6F, 0xC4), axis=2)
        assert is_blue[:, :60].sum() > 50, "the graph's first rail is not drawn"


def write_files() -> None:
    Path("blur.weft").write_text(BLUR)
    np.save("in.npy", np.zeros((24, 40), np.uint8))


sys.exit(tap.run_tests(globals(), write_files))
