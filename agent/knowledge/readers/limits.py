"""What one file may cost."""

from agent.knowledge.readers.blocks import Problem, UnreadableFile
from hrassistant.runtime.marking import gettext_noop
from hrassistant.tabular import MAX_CELLS

MEGABYTE = 1024 * 1024

MAX_FILE_BYTES = 100 * MEGABYTE
MAX_PAGES = 2_000
MAX_PICTURE_BYTES = 200 * MEGABYTE  # All the pictures and attachments of one document together.
MAX_FRONT_MATTER = 100_000  # Characters of its values, with every alias written out.
MAX_SECONDS = 1_800
MAX_MEMORY_BYTES = 2_048 * MEGABYTE


def check_page_count(pages: int) -> None:
    if pages > MAX_PAGES:
        message = gettext_noop("The file has %(pages)s pages, and the limit is %(limit)s. Split it.")
        raise UnreadableFile(Problem.TOO_MANY_PAGES, message % {"pages": f"{pages:,}", "limit": f"{MAX_PAGES:,}"})


def check_table_size(cells: int) -> None:
    """Short rows count as wide as the longest, and a merged cell counts for each cell that it covers."""
    if cells > MAX_CELLS:
        message = gettext_noop("A table has more than %(limit)s cells. Split it, or delete unused columns.")
        raise UnreadableFile(Problem.TOO_LARGE, message % {"limit": f"{MAX_CELLS:,}"})


def check_front_matter(characters: int) -> None:
    if characters > MAX_FRONT_MATTER:
        message = gettext_noop("The front matter holds more than %(limit)s characters. Shorten it.")
        raise UnreadableFile(Problem.TOO_LARGE, message % {"limit": f"{MAX_FRONT_MATTER:,}"})
