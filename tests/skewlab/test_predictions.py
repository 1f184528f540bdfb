import pytest
from weka.classifiers import Classifier, Evaluation
from weka.core.classes import Random
from weka.core.dataset import Instances

from skewlab import SkewlabError, labels_and_scores, load_data


@pytest.fixture
def data():
    return Instances.copy_instances(load_data(), 900, 400)


def evaluated(data, name="trees.J48"):
    evaluation = Evaluation(data)
    evaluation.crossvalidate_model(Classifier(f"weka.classifiers.{name}"), data, 3, Random(1))
    return evaluation


@pytest.mark.parametrize("name", ["trees.J48", "rules.ZeroR", "functions.Logistic"])
@pytest.mark.parametrize("positive", [0, 1])
def test_it_equals_asking_for_each_prediction(data, name, positive):
    evaluation = evaluated(data, name)
    slowly = [(int(p.actual == positive), p.distribution[positive]) for p in evaluation.predictions]
    assert list(zip(*labels_and_scores(evaluation, positive), strict=True)) == sorted(slowly)
    assert {label for label, _ in slowly} == {0, 1}


def test_an_unused_evaluation_is_refused(data):
    with pytest.raises(SkewlabError, match="no predictions"):
        labels_and_scores(Evaluation(data))


@pytest.mark.parametrize("weight", [0.5, 2.0])
def test_weighted_cases_are_refused(data, weight):
    data.get_instance(0).weight = weight
    with pytest.raises(SkewlabError, match="weighted"):
        labels_and_scores(evaluated(data))
