"""The data of the Weka labs: the mammograms in this package, or another two-class OpenML set.

The mammograms are OpenML data set 310, from Woods, Doss, Bowyer, Solka, Priebe and Kegelmeyer
(1993), "Comparative evaluation of pattern recognition techniques for detection of
microcalcifications in mammography".
"""

import gzip
import hashlib
import zlib
from pathlib import Path
from typing import TYPE_CHECKING

from skewlab.errors import SkewlabError

if TYPE_CHECKING:
    from weka.core.dataset import Instances

MAMMOGRAPHY = 310
_SHIPPED = Path(__file__).with_name("mammography.arff.gz")
# Folds depend on the order of the rows, so every byte is pinned.
_SHIPPED_SHA256 = "f1f604a6ae8b9eebf37f55c769c255822839b3442142837942a164ab1d282d7a"


def load_data(dataset: int = MAMMOGRAPHY, folder: str | Path = ".") -> "Instances":
    """A fresh copy of a data set. The class is its last attribute, and index 1 the rare value.

    Starts Weka if need be. Any data set but the mammograms comes through `fetch`.
    """
    from jpype import JClass
    from weka.core.dataset import Instances

    from skewlab.java import start_weka

    text = gzip.decompress(fetch(dataset, folder).read_bytes()).decode()
    start_weka()
    data = Instances(JClass("weka.core.Instances")(JClass("java.io.StringReader")(text)))
    data.class_is_last()
    return data


def fetch(dataset: int, folder: str | Path = ".", timeout: float = 60) -> Path:
    """The checked file of an OpenML data set, downloaded into `folder` unless it is there.

    The mammograms ship with this package, so they are never downloaded.
    """
    if isinstance(dataset, bool) or not isinstance(dataset, int) or dataset < 1:
        raise SkewlabError(f"{dataset!r} is not an OpenML id. Give a whole number, such as 310.")
    path = _SHIPPED if dataset == MAMMOGRAPHY else Path(folder) / f"openml-{dataset}.arff.gz"
    if dataset != MAMMOGRAPHY and not path.exists():
        from skewlab.data.download import download

        arff = download(dataset, timeout).encode()
        _write(path, gzip.compress(_seal(dataset, arff) + b"\n" + arff, mtime=0))
    _check(path, dataset)
    return path


def _seal(dataset: int, arff: bytes) -> bytes:
    """A cached file's first line. It names the id, so that a renamed file is caught too."""
    return f"% OpenML data set {dataset}, SHA-256 {hashlib.sha256(arff).hexdigest()}".encode()


def _check(path: Path, dataset: int) -> None:
    if dataset == MAMMOGRAPHY:
        if not path.exists() or hashlib.sha256(path.read_bytes()).hexdigest() != _SHIPPED_SHA256:
            raise SkewlabError(f"{path} is missing or damaged. Install the package again.")
        return
    try:
        first, _, arff = gzip.decompress(path.read_bytes()).partition(b"\n")
    except (gzip.BadGzipFile, EOFError, zlib.error):
        first = arff = b""
    if first != _seal(dataset, arff):
        raise SkewlabError(
            f"{path} is damaged, or is not OpenML data set {dataset}. "
            "Delete it and try again, to download it afresh."
        )


def _write(path: Path, content: bytes) -> None:
    partial = path.with_name(f".{path.name}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(content)
        partial.replace(path)
    except OSError as error:
        raise SkewlabError(
            f"{path} cannot be written: {error.strerror}. Choose another folder."
        ) from error
