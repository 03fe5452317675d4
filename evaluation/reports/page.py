"""A report's Markdown as HTML, with a drawn chart in place of the one in text."""

from html import escape

from markdown_it import MarkdownIt

POLICY = "default-src 'none'; style-src 'unsafe-inline'"

_STYLE = """
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
body { max-width: 64rem; margin: 2rem auto; padding: 0 1rem }
table { display: block; overflow-x: auto; border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .35rem 1.2rem .35rem 0; border-bottom: 1px solid #8884; text-align: left }
blockquote { margin: 0; padding-left: 1rem; border-left: 3px solid #8886 }
figure { margin: 0 }
"""


def fragment(markdown: str, svg: str) -> str:
    """Safe to put in a page: it holds no raw HTML, link or image, whatever the Markdown says."""
    renderer = MarkdownIt("commonmark", {"html": False}).enable("table")
    renderer.disable(["link", "image", "autolink", "reference"])
    renderer.add_render_rule("fence", lambda *_: f"<figure>{svg}</figure>\n")
    html: str = renderer.render(markdown)
    return html


def whole(title: str, html: str) -> str:
    """A page that needs no other file."""
    return (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title>\n<style>{_STYLE}</style>\n{html}</html>\n"
    )
