"""MkDocs hooks that let the pages keep the links that work in the repository."""

import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

ROOT = Path(__file__).parents[1]
REPOSITORY_LINK_PATTERN = re.compile(r"\[([^\]]*)\]\(\.\./([^)#]+)\)")


def get_site_path(repository_path: str) -> str:
    """Return where the site has its copy of a source file. The suffix makes a browser show it as text."""
    return f"repository/{repository_path}" + ("" if repository_path.endswith(".md") else ".txt")


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Add the README as the home page, the changelog, and each file of the repository that a page links to."""
    pages = [file.content_string for file in files.documentation_pages()]
    for path in {path for page in pages for _, path in REPOSITORY_LINK_PATTERN.findall(page)}:
        if (ROOT / path).is_file():
            files.append(File.generated(config, get_site_path(path), abs_src_path=str(ROOT / path)))
    for source, name in (("README.md", "index.md"), ("CHANGELOG.md", "CHANGELOG.md")):
        text = (ROOT / source).read_text("utf-8").replace("](docs/", "](")
        files.append(File.generated(config, name, content=text))
    return files


def on_page_markdown(markdown: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    """Point links to files at their copies. A link to a directory becomes plain text."""

    def rewrite_link(match: re.Match[str]) -> str:
        text, path = match.groups()
        return f"[{text}]({get_site_path(path)})" if (ROOT / path).is_file() else text

    return REPOSITORY_LINK_PATTERN.sub(rewrite_link, markdown)
