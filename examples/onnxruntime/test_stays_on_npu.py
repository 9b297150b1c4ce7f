"""Fails when a change to the model or the application sends work to the CPU."""

from classifier import Classifier


def test_the_model_stays_on_the_npu(fake_npu, export, images):
    npu = fake_npu("qnn-htp", provider="QNNExecutionProvider")
    Classifier(export()).classify(images[0])
    assert npu.executions > 0 and not npu.refusals


def test_a_dynamic_batch_keeps_it_off_the_npu(fake_npu, export, images):
    npu = fake_npu("qnn-htp", provider="QNNExecutionProvider")
    Classifier(export(batch="N")).classify(images[0])
    assert npu.executions == 0
    assert {refusal.rule for refusal in npu.refusals} == {"shapes"}
