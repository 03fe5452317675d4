"""A keyword retriever: it names the help page that shares the rarest words with a question."""

import math
import re
from pathlib import Path


def words(text):
    return {word.removesuffix("s") for word in re.findall(r"[a-z]{3,}", text.lower())}


PAGES = {page.stem: words(page.read_text()) for page in sorted(Path(__file__).with_name("docs").glob("*.md"))}


def rarity(word):
    return math.log(len(PAGES) / sum(word in page for page in PAGES.values()))


def search(question):
    scores = {name: sum(map(rarity, words(question) & page)) for name, page in PAGES.items()}
    best = max(scores, key=scores.get)
    return best if scores[best] else "nothing found"
