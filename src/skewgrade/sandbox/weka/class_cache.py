"""An archive of Weka's classes, ready linked, which takes a third off each JVM's start.

It is made once for each installation, by running this module. It holds classes
alone, and no result. If it cannot be made, or Java finds that it does not fit, Java starts without.
"""

import os
import shlex
import subprocess
import sys
import zlib
from collections.abc import Collection, Mapping
from pathlib import Path

from filelock import FileLock

from skewgrade.core.files import digest, read_cache, write_cache
from skewgrade.sandbox.shortcuts.recall import recall
from skewgrade.sandbox.shortcuts.shelf import Desk, Known
from skewgrade.sandbox.weka import installation
from skewgrade.sandbox.weka.jvm import state_of
from skewgrade.sandbox.weka.shortcut import cover_weka

# Huge pages save a JVM that lives for a second much of its page faults. And it can do without the
# whole collections that JPype asks for.
_TUNING = ("-XX:+UseTransparentHugePages", "-XX:+DisableExplicitGC", "-Xlog:disable")
# Java would compile at once all that training ran, most of which a served notebook never calls.
_NO_EARLY_COMPILING = ("-XX:+UnlockDiagnosticVMOptions", "-XX:-AOTReplayTraining")
# A collection stops every thread. The young space comes on top of a student's whole heap.
_FOR_LONG = "-XX:TieredStopAtLevel=4 -Xms256m -Xmn128m -Xmx640m"
_ARCHIVES_KEPT = 4
_OPTIONS = "SKEWLAB_JAVA_OPTIONS"


def variables(
    modules: Collection[str], cache: Path, environment: Mapping[str, str]
) -> dict[str, str]:
    """What makes Java start from the archive. Nothing for a lab whose `modules` lack Weka."""
    return {_OPTIONS: _java_options(cache, environment)} if "weka" in modules else {}


def for_a_long_job(tuning: Mapping[str, str]) -> dict[str, str]:
    """The same `variables`, with Java's best compiler and fewer collections."""
    return {name: f"{options} {_FOR_LONG}" for name, options in tuning.items()}


def _java_options(cache: Path, environment: Mapping[str, str]) -> str:
    tuning = _TUNING if sys.platform == "linux" else ()
    archive = (
        cache / f"weka-{digest(installation.files(), tuning, Path(__file__).read_bytes())[:16]}.aot"
    )
    proof = archive.with_suffix(".json")
    with FileLock(cache / "weka.lock"):
        # Java checks only the archive's header, and crashes or computes wrongly with a bad block.
        if not archive.exists() or read_cache(proof) != _checksum(archive):
            archive.unlink(missing_ok=True)
            partial = archive.with_suffix(".partial")
            options = shlex.join([*tuning, f"-XX:AOTCacheOutput={partial}"])
            training = subprocess.run(
                [sys.executable, "-P", "-m", __name__],
                env={**environment, _OPTIONS: options},
                cwd=cache,  # Where no lab's jar is.
                capture_output=True,
                check=False,
            )
            if training.returncode or not partial.exists():
                return shlex.join(tuning)
            write_cache(proof, _checksum(partial))
            partial.replace(archive)
            for old in sorted(cache.glob("weka-*.aot"), key=os.path.getmtime)[:-_ARCHIVES_KEPT]:
                old.unlink()
                old.with_suffix(".json").unlink(missing_ok=True)
    return shlex.join([*tuning, f"-XX:AOTCache={archive}", *_NO_EARLY_COMPILING])


def _checksum(path: Path) -> int:
    return zlib.crc32(path.read_bytes())


def _train() -> None:
    from weka.classifiers import Classifier, Evaluation
    from weka.core.classes import Random
    from weka.core.dataset import Instances

    import skewlab

    results: dict[str, str] = {}
    desk = Desk(Known(results, added=results))
    cover_weka()
    recall.connect(desk.answer, effects=lambda: None, is_trusted=True)
    data = skewlab.load_data()
    data.summary(data)
    state_of(data)
    few = Instances.copy_instances(data, 1000, 400)
    for name in ("trees.J48", "rules.ZeroR", "functions.Logistic", "meta.FilteredClassifier"):
        for _ in ("computed", "served"):
            evaluation, classifier = Evaluation(few), Classifier(f"weka.classifiers.{name}")
            evaluation.crossvalidate_model(classifier, few, 2, Random(0))
            desk.end_step(is_silent=True)
        evaluation.area_under_prc(1)
        evaluation.summary()
        skewlab.labels_and_scores(evaluation)


if __name__ == "__main__":
    _train()
