import re

import matplotlib.pyplot as plt
import numpy as np
import pytest

from skewlab import slider

LABELS, SCORES = np.array([1, 0, 1, 1, 0]), np.array([0.9, 0.8, 0.6, 0.3, 0.1])


@pytest.fixture
def box():
    backend = plt.get_backend()
    plt.switch_backend("module://ipympl.backend_nbagg")
    yield slider.build(LABELS, SCORES)
    plt.close("all")
    plt.switch_backend(backend)


def test_the_matrix_and_both_points_follow_the_threshold(box):
    (handle, readout), canvas = box.children[0].children, box.children[1]
    on_pr, on_roc = (ax.lines[-1] for ax in canvas.figure.axes)
    for step in range(101):
        handle.value = step * 0.01
        flagged = step / 100 <= SCORES
        tp, fp = int(LABELS[flagged].sum()), int((1 - LABELS)[flagged].sum())
        shown = {name: int(count) for name, count in re.findall(r"(\w\w) = (\d+)", readout.value)}
        assert shown == {"TP": tp, "FP": fp, "FN": 3 - tp, "TN": 2 - fp}
        assert on_roc.get_xydata().tolist() == [[fp / 2, tp / 3]]
        assert on_pr.get_visible() == flagged.any()
        if flagged.any():
            assert on_pr.get_xydata().tolist() == [[tp / 3, tp / (tp + fp)]]
