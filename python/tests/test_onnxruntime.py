"""The `fake_npu` fixture, with each way in which an application may ask ONNX Runtime for its NPU."""

import contextlib
import gc
import json
import multiprocessing
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
import pytest
from fakenpu.pytest_plugin import Session
from fakenpu.pytest_plugin.npu import installed
from fakenpu.pytest_plugin.verdict import check_pass
from onnxruntime import InferenceSession, get_available_providers
from onnxruntime.capi.onnxruntime_pybind11_state import EPFail

QNN, CPU = "QNNExecutionProvider", "CPUExecutionProvider"
VENDOR = {"backend_path": "libQnnHtp.so", "profile": "theirs"}
ALL = {"ops": "*"}
X = {"x": np.array([1, -2, 3], np.float32)}
Y = [2, 0, 6]
ON_NPU = {"a": "npu", "b": "npu", "y": "npu"}


def parse(graph, opsets=""):
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["" : 21{opsets}]> g {graph}').SerializeToString()


CHAIN = parse("(float[N] x) => (float[N] y) { a = Neg(x)  b = Abs(a)  y = Add(b, x) }")


def run(session):
    return session.run(None, X)[0].tolist()


def by_name(model=CHAIN, options=None, **keywords):
    return InferenceSession(model, options, providers=[(QNN, VENDOR), CPU], **keywords)


def by_parallel_lists():
    return InferenceSession(CHAIN, providers=[QNN, CPU], provider_options=[VENDOR, {}])


def beside_a_provider_that_is_missing():
    with pytest.warns(UserWarning, match="CoreML"):
        return InferenceSession(CHAIN, providers=["CoreMLExecutionProvider", (QNN, VENDOR)])


def by_set_providers():
    session = InferenceSession(CHAIN, providers=[CPU])
    session.set_providers([QNN], [VENDOR])
    return session


def by_add_provider():
    options = ort.SessionOptions()
    options.add_provider(QNN, VENDOR)
    assert options.has_providers()
    return InferenceSession(CHAIN, options)


def by_its_vendors_plugin():
    ort.register_execution_provider_library(QNN, "/opt/vendor/libonnxruntime_providers_qnn.so")
    options = ort.SessionOptions()
    options.add_provider_for_devices([device for device in ort.get_ep_devices() if device.ep_name == QNN], VENDOR)
    return InferenceSession(CHAIN, options)


def with_vendor_entries():
    options = ort.SessionOptions()
    for key, value in VENDOR.items():
        options.add_session_config_entry(f"ep.qnnexecutionprovider.{key}", value)
    return options


def by_policy(policy=ort.OrtExecutionProviderDevicePolicy.PREFER_NPU):
    options = with_vendor_entries()
    options.set_provider_selection_policy(policy)
    return InferenceSession(CHAIN, options)


def by_its_own_policy():
    options = with_vendor_entries()
    options.set_provider_selection_policy_delegate(
        lambda devices, *_: [device for device in devices if device.device.type == ort.OrtHardwareDeviceType.NPU]
    )
    return InferenceSession(CHAIN, options)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "application",
    [
        by_name,
        by_parallel_lists,
        beside_a_provider_that_is_missing,
        by_set_providers,
        by_add_provider,
        by_its_vendors_plugin,
        by_policy,
        by_its_own_policy,
    ],
)
def test_an_application_gets_the_fake(fake_npu, application):
    npu = fake_npu(ALL, provider=QNN)
    session = application()
    assert run(session) == run(session) == Y
    assert session.get_providers() == [QNN, CPU] and session.get_provider_options()[QNN] == VENDOR
    assert (npu.executions, npu.placement, npu.refusals, npu.failures) == (2, ON_NPU, [], [])
    assert [session.options for session in npu.sessions] == [VENDOR]


def test_the_fake_comes_first_among_the_available_providers(fake_npu):
    npu = fake_npu(ALL)
    run(InferenceSession(CHAIN, providers=get_available_providers()))
    assert npu.executions == 1


def test_an_application_that_asks_for_the_cpu_gets_it(fake_npu):
    npu = fake_npu(ALL, provider=QNN)
    run(InferenceSession(CHAIN))
    run(InferenceSession(CHAIN, providers=[CPU]))
    run(by_policy(ort.OrtExecutionProviderDevicePolicy.PREFER_CPU))
    assert (npu.executions, npu.sessions) == (0, [])
    assert "nothing in this process asked for it" in npu.summary()


def test_its_session_options_apply_and_stay_as_they_were(fake_npu):
    npu = fake_npu({"ops": "*", "shapes": "static"}, provider=QNN)
    options = ort.SessionOptions()
    options.intra_op_num_threads = 3
    options.add_free_dimension_override_by_name("N", 3)
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    used = by_name(options=options).get_session_options()
    assert (used.intra_op_num_threads, used.get_session_config_entry("session.intra_op.allow_spinning")) == (3, "0")
    run(by_name(options=used))
    assert (npu.executions, npu.placement) == (1, ON_NPU)
    assert InferenceSession(CHAIN, options).get_providers() == [CPU]


def test_refusals_say_which_node_and_why(fake_npu):
    npu = fake_npu({"ops": ["Neg", "Add"]}, provider=QNN)
    assert run(by_name()) == Y
    assert (npu.executions, npu.placement) == (2, {"a": "npu", "b": "cpu", "y": "npu"})
    assert [(refusal.node, refusal.op, refusal.rule) for refusal in npu.refusals] == [("b", "Abs", "ops")]


def test_a_function_that_was_inlined_is_no_refusal(fake_npu):
    npu = fake_npu({"ops": ["Neg", "Abs"]}, provider=QNN)
    function = '<domain: "my", opset_import: ["" : 21]> F (p) => (q) { n = Neg(p)  q = Abs(n) }'
    run(by_name(parse("(float[3] x) => (float[3] y) { [call] y = my.F(x) } " + function, ', "my" : 1')))
    assert npu.executions == 1 and not npu.refusals


def test_refusals_inside_a_body(fake_npu):
    npu = fake_npu({"ops": ["Neg"], "control_flow": "bodies"}, provider=QNN)
    branches = "then_branch = t () => (float[3] n) { n = Neg(x) }, else_branch = e () => (float[3] m) { m = Abs(x) }"
    by_name(parse(f"(float[3] x, bool c) => (float[3] y) {{ y = If(c) <{branches}> }}"))
    assert npu.placement == {"n": "npu", "m": "cpu", "y": "cpu"}


def test_nodes_that_were_made_channels_last_are_no_refusals(fake_npu):
    npu = fake_npu({"ops": "*", "layout": "nhwc", "control_flow": "none"}, provider=QNN)
    branches = "then_branch = t () => (float[1,2,1,1] n) { n = Neg(p) }, "
    branches += "else_branch = e () => (float[1,2,1,1] m) { m = Abs(p) }"
    nodes = f"z = Transpose<perm = [0, 3, 1, 2]>(x)  p = GlobalAveragePool(z)  y = If(c) <{branches}>"
    by_name(parse(f"(float[1,3,3,2] x, bool c) => (float[1,2,1,1] y) {{ {nodes} }}"))
    assert any(event.get("after_layout") for event in npu.sessions[0].events)
    assert [refusal.op for refusal in npu.refusals] == ["If"]


def traced(folder, *events, offers_repeat):
    (folder / "trace").write_text("".join(json.dumps(event) + "\n" for event in events))
    return Session({}, folder / "trace", offers_repeat)


def about(event, node, **more):
    return {"event": event, "nodes": [node], "ops": ["Neg"], **more}


def test_a_claim_that_the_runtime_drops_is_a_refusal(tmp_path):
    session = traced(tmp_path, about("query", "a"), offers_repeat=True)
    assert (session.placement, [refusal.rule for refusal in session.refusals]) == ({"a": "cpu"}, ["dropped"])


def test_a_node_of_the_same_name_hides_no_refusal(fake_npu, tmp_path):
    npu = fake_npu({"ops": "*", "dtypes": ["float32"]}, provider=QNN)
    by_name(parse("(float[3] x, int32[3] i) => (float[3] y, int32[3] z) { y = Neg(x)  [y] z = Neg(i) }"))
    assert [refusal.rule for refusal in npu.refusals] == ["dtypes"]
    # In TFLite, one delegate may serve two models.
    refused = {"event": "query", "refusals": [{"node": "a", "op": "Neg", "rule": "dtypes", "reason": ""}]}
    session = traced(tmp_path, refused, about("query", "a"), about("compile", "a", step=0), offers_repeat=False)
    assert session.placement == {"a": "cpu"}


def test_only_the_step_that_failed_can_make_up_for_it(tmp_path):
    events = [about("compile", "a", step=0), about("compile", "b", step=1), {"event": "failure", "step": 0}]
    assert traced(tmp_path, *events, {"event": "execute", "step": 1}, offers_repeat=False).refusals
    assert not traced(tmp_path, *events, {"event": "execute", "step": 0}, offers_repeat=False).refusals


@pytest.mark.parametrize(
    ("arguments", "rule"),
    [
        ({"providers": [CPU, QNN]}, "taken"),
        ({"providers": [QNN, CPU], "provider_options": [{}]}, "fallback"),
        ({"providers": [[QNN, VENDOR], CPU]}, "fallback"),  # as read from JSON
    ],
)
def test_a_session_that_asks_wrongly_shows_beside_one_that_worked(fake_npu, arguments, rule):
    npu = fake_npu(ALL, provider=QNN)
    assert run(by_name()) == run(InferenceSession(CHAIN, **arguments)) == Y
    assert (npu.executions, [refusal.rule for refusal in npu.refusals]) == (1, [rule])


def test_a_session_that_fails_after_compiling_is_not_on_the_fake(fake_npu, tmp_path):
    npu = fake_npu(ALL, provider=QNN)
    run(by_name())
    options = ort.SessionOptions()
    options.optimized_model_filepath = str(tmp_path / "optimized.onnx")
    with pytest.raises(Exception, match="compiled nodes"):
        by_name(options=options)
    assert set(npu.placement.values()) == {"cpu"}
    assert all(refusal.rule == "failure" and "compiled nodes" in refusal.reason for refusal in npu.refusals)


def test_the_report_says_why_no_session_started(fake_npu, tmp_path):
    npu = fake_npu(ALL, provider=QNN)
    with pytest.raises(Exception, match="NO_SUCHFILE"):
        by_name(tmp_path / "missing.onnx")
    assert "missing.onnx" in npu.summary() and not npu.refusals


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_the_sessions_of_a_forked_worker_count(fake_npu):
    npu = fake_npu({"ops": ["Neg", "Abs", "Add"]}, provider=QNN)
    model = parse("(float[N] x) => (float[N] z) { n = Neg(x)  z = Sin(n) }")
    worker = multiprocessing.get_context("fork").Process(target=lambda: run(by_name(model)))
    worker.start()
    worker.join()
    run(by_name())
    assert [session.executions for session in npu.sessions] == [1, 1]
    assert [refusal.op for refusal in npu.refusals] == ["Sin"]


def all_or_nothing():
    options = ort.SessionOptions()
    options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    try:
        return InferenceSession(CHAIN, options, providers=[QNN])
    except Exception:
        return InferenceSession(CHAIN)


def on_the_cpu():
    return InferenceSession(CHAIN, providers=[CPU])


def if_available():
    return InferenceSession(CHAIN, providers=[name for name in (QNN, CPU) if name in get_available_providers()])


@pytest.mark.filterwarnings("ignore:Specified provider", "ignore:a fault of the profile")
@pytest.mark.parametrize(
    ("settings", "application", "message"),
    [
        ({"profile": {"ops": ["Det"]}, "provider": QNN}, by_name, "no node was placed"),
        ({"profile": ALL, "provider": "QnnExecutionProvider"}, by_name, "no node was placed"),
        ({"profile": {"ops": ["Det"]}, "provider": QNN}, all_or_nothing, "no node was placed"),
        ({"profile": ALL}, if_available, "no node was placed"),
        ({"profile": ALL, "provider": QNN}, on_the_cpu, "no node was placed"),
        ({"profile": {**ALL, "faults": [{"at": "execute", "kind": "dead", "call": 2}]}}, by_policy, "execute call 2"),
    ],
)
def test_a_test_that_never_looks_cannot_pass_without_its_fake(fake_npu, settings, application, message):
    npu = fake_npu(**settings)
    assert run(application()) == Y
    with pytest.raises(pytest.fail.Exception, match=message):
        check_pass(installed)
    assert npu.sessions or "the application asked for" in npu.summary()


@pytest.fixture
def fake_for_any_test(fake_npu):
    fake_npu(ALL, provider=QNN)


@pytest.mark.parametrize("application", [by_name, on_the_cpu])
def test_a_fixture_need_not_look_if_the_application_got_what_it_asked_for(fake_for_any_test, application):
    assert run(application()) == Y


def test_a_test_need_not_look_if_a_refusal_stops_the_application(fake_npu):
    fake_npu({"ops": ["Det"]}, provider=QNN)
    options = ort.SessionOptions()
    options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    with pytest.raises(Exception, match="fallback to CPU EP"):
        InferenceSession(CHAIN, options, providers=[QNN])


def test_a_fault_counts_as_fired_only_if_it_struck_itself(fake_npu):
    npu = fake_npu({**ALL, "faults": [{"at": "execute", "kind": "corrupt", "call": 2}]}, provider=QNN)
    session = by_name()
    assert (run(session), npu.fired_faults) == (Y, [])
    with pytest.warns(pytest.PytestWarning, match="never fired: corrupt at execute call 2"):
        check_pass(installed)
    npu.inject("corrupt", op="Neg")
    assert run(session) != Y
    assert npu.unfired_faults == ["corrupt at execute of Neg"]
    assert "a fault struck: corrupt at execute call 2" in npu.summary()
    assert run(session) != Y


def test_corruption_outlasts_a_retry_with_larger_buffers(fake_npu):
    npu = fake_npu(ALL, provider=QNN)
    session = by_name(parse("(float[N] x) => (int64[1,K] y) { y = NonZero(x) }"))
    npu.inject("corrupt")
    assert session.run(None, {"x": np.ones(5000, np.float32)})[0][0, 0] != 0
    assert any(event["event"] == "retry" for event in npu.sessions[0].events)


def test_two_fakes_share_a_model(fake_npu):
    first, second = fake_npu({"ops": ["Neg"]}, provider="First"), fake_npu(ALL, provider="Second")
    assert run(InferenceSession(CHAIN, providers=["First", "Second"])) == Y
    assert (first.executions, second.executions, second.placement) == (1, 1, {"b": "npu", "y": "npu"})
    with pytest.raises(ValueError, match="already has a fake for First"):
        fake_npu(ALL, provider="First")


def test_bounds(fake_npu):
    npu = fake_npu("bounded", provider=QNN, bounds="x[1..3]")
    session = by_name(parse("(float[N] x) => (float[N] y) { y = Add(x, x) }"))
    run(session)
    with pytest.raises(Exception, match="out_of_bounds"):
        session.run(None, {"x": np.ones(4, np.float32)})
    assert npu.executions == 1


def test_a_model_compiled_ahead_of_time(fake_npu, tmp_path):
    npu = fake_npu(ALL, provider=QNN)
    options = ort.SessionOptions()
    options.add_provider(QNN, VENDOR)
    ort.ModelCompiler(options, CHAIN, embed_compiled_data_into_model=True).compile_to_file(tmp_path / "context.onnx")
    assert run(by_name(tmp_path / "context.onnx")) == Y
    assert (npu.executions, npu.refusals, npu.sessions[1].placement) == (1, [], ON_NPU)


def test_a_fault_between_two_calls_strikes_once(fake_npu):
    npu = fake_npu(ALL, provider=QNN)
    session = by_name(enable_fallback=0)
    for executions in (1, 2):
        run(session)
        npu.inject("timeout")
        assert npu.unfired_faults
        with pytest.raises(EPFail, match="timeout"):
            run(session)
        assert (npu.executions, len(npu.failures), npu.unfired_faults) == (executions, executions, [])
        assert {refusal.rule for refusal in npu.refusals} == {"failure"}
    assert run(session) == run(by_name(enable_fallback=0)) == Y
    assert (npu.executions, npu.refusals) == (4, [])


def test_a_lasting_fault_reaches_new_sessions(fake_npu):
    npu = fake_npu(ALL, provider=QNN)
    npu.inject("corrupt", once=False, op="Abs")
    assert run(by_name()) != Y != run(by_name())


@pytest.mark.parametrize("kind", ["error", "dead", "timeout", "bad_reply", "never_enough"])
def test_pythons_own_fallback_shows(fake_npu, kind):
    npu = fake_npu(ALL, provider=QNN)
    session = by_name()
    run(session)
    npu.inject(kind, once=False)
    assert run(session) == run(session) == Y
    assert session.get_providers() == [CPU]
    assert (npu.executions, set(npu.placement.values())) == (1, {"cpu"})
    assert {refusal.rule for refusal in npu.refusals} == {"fallback"}


def test_a_failed_query_shows_beside_a_session_that_worked(fake_npu):
    npu = fake_npu(ALL, provider=QNN)
    run(by_name())
    npu.inject("error", at="query")
    assert run(by_name()) == Y
    assert (npu.executions, set(npu.placement.values()), len(npu.refusals)) == (1, {"cpu"}, 3)


def test_a_failed_compile_shows(fake_npu):
    npu = fake_npu({"ops": "*", "faults": [{"at": "compile", "kind": "error"}]}, provider=QNN)
    with pytest.raises(EPFail):
        by_name()
    assert (npu.executions, set(npu.placement.values())) == (0, {"cpu"})


def test_the_applications_own_move_to_the_cpu_shows(fake_npu):
    npu = fake_npu(ALL, provider=QNN)
    session = by_name()
    run(session)
    session.set_providers([CPU])
    assert {refusal.rule for refusal in npu.refusals} == {"fallback"}


def test_each_form_of_a_profile(fake_npu, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = "ops: [Neg, Add]\n" + "# longer than an option may be\n" * 400
    Path("mine.yaml").write_text(text)
    constrained = {"ops": ["Neg", "Add", {"Abs": {"inputs": {0: {"dtypes": ("int32",)}}}}]}
    forms = [text, "{ops: [Neg, Add]}", "mine.yaml", Path("mine.yaml"), {"profile": "mine.yaml"}, constrained]
    fakes = [fake_npu(form, provider=f"Npu{i}") for i, form in enumerate(forms)]
    monkeypatch.chdir("/")
    for npu in fakes:
        InferenceSession(CHAIN, providers=[npu.provider])
        assert [refusal.node for refusal in npu.refusals] == ["b"]


def test_a_bundled_profile_knows_its_provider(fake_npu):
    fakes = [fake_npu(profile) for profile in ("nnapi", {"profile": "qnn-htp"}, ALL)]
    assert [(npu.provider, npu.executions) for npu in fakes] == [
        ("NnapiExecutionProvider", 0),
        (QNN, 0),
        ("FakeNPU", 0),
    ]


@pytest.mark.parametrize(
    ("profile", "message"),
    [("qnn-hpt", 'did you mean "qnn-htp"'), ({"ops": "*", "max_dims": 1}, "max_dims"), ("no/such.yaml", "such.yaml")],
)
def test_a_bad_profile_is_refused_at_once(fake_npu, profile, message):
    with pytest.raises(ValueError, match=message):
        fake_npu(profile)


def test_a_bad_fault_is_refused_at_once(fake_npu):
    npu = fake_npu(ALL)
    with pytest.raises(ValueError, match="can only be at execute"):
        npu.inject("corrupt", at="compile")
    assert (npu.unfired_faults, npu.executions) == ([], 0)


def by_compiling():
    options = ort.SessionOptions()
    options.add_provider(QNN, VENDOR)
    ort.ModelCompiler(options, CHAIN, embed_compiled_data_into_model=True).compile_to_bytes()


@pytest.mark.parametrize("application", [by_name, by_policy, by_compiling])
@pytest.mark.parametrize(
    "settings",
    [{"profile": ALL, "bounds": "x[1.."}, {"profile": ALL, "bounds": "z[1]"}, {"profile": {"ops": ["ADD"]}}],
)
def test_bad_settings_do_not_become_a_fallback(fake_npu, settings, application):
    npu = fake_npu(**settings, provider=QNN)
    with pytest.raises(pytest.fail.Exception, match="bounds of|ADD.*TFLite's name"), contextlib.suppress(Exception):
        application()
    # A bare `except`, or a thread, keeps even that failure from pytest.
    assert npu.executions == 0
    with pytest.raises(pytest.fail.Exception, match="bounds of|ADD.*TFLite's name"):
        check_pass(installed)
    npu.settings_error = None


class TestASessionThatOutlivesTheTest:
    """One session, made before any fake as at an import, goes through these tests in any order."""

    @pytest.fixture(scope="class")
    @staticmethod
    def session():
        with pytest.warns(UserWarning, match=QNN):
            return by_name()

    @pytest.mark.parametrize("ops", ["*", ["Neg", "Add"], "*"])
    def test_it_is_on_this_tests_fake(self, session, fake_npu, ops):
        npu = fake_npu({"ops": ops}, provider=QNN)
        assert run(session) == Y
        assert (npu.executions, len(npu.refusals)) == ((1, 0) if ops == "*" else (2, 1))
        npu.inject("dead")
        assert run(session) == Y

    @pytest.mark.parametrize("attempt", [1, 2])
    def test_the_applications_move_to_the_cpu_ends_with_the_test(self, session, fake_npu, attempt):
        npu = fake_npu(ALL, provider=QNN)
        run(session)
        session.set_providers([CPU])
        assert (run(session), npu.executions) == (Y, 1)

    @pytest.fixture(scope="class")
    @staticmethod
    def bindings():
        return []

    @pytest.mark.filterwarnings("ignore:Specified provider")
    @pytest.mark.parametrize("device_memory", [True, False, True, None])
    def test_its_binding_follows_it(self, session, bindings, fake_npu, device_memory):
        npu = None if device_memory is None else fake_npu({**ALL, "device_memory": device_memory}, provider=QNN)
        if not bindings:
            bindings.append(session.io_binding())
            bindings[0].bind_output("y")
            bindings[0].clear_binding_outputs()
            bindings[0].bind_output(name="y")
        bindings[0].bind_cpu_input("x", X["x"])
        session.run_with_iobinding(bindings[0])
        assert [output.tolist() for output in bindings[0].copy_outputs_to_cpu()] == [Y]
        assert npu is None or npu.executions == 1

    @pytest.mark.filterwarnings("ignore:Specified provider")
    def test_nothing_is_left_without_the_fixture(self, session):
        assert run(session) == Y
        assert session.get_providers() == [CPU]
        assert QNN not in get_available_providers() + [device.ep_name for device in ort.get_ep_devices()]
        assert by_policy().get_providers() == [CPU]


@pytest.mark.filterwarnings("ignore:Specified provider")
class TestASessionIsMadeAgainAsItWas:
    @pytest.mark.parametrize("change", [lambda: Path("model.onnx").unlink(), lambda: None])
    def test_its_file_may_be_gone_or_the_folder_changed(self, fake_npu, tmp_path, monkeypatch, change):
        monkeypatch.chdir(tmp_path)
        Path("model.onnx").write_bytes(CHAIN)
        session = by_name("model.onnx")
        change()
        monkeypatch.chdir("/")
        npu = fake_npu(ALL, provider=QNN)
        assert (run(session), npu.executions) == (Y, 1)

    def test_its_arguments_may_have_changed(self, fake_npu):
        vendor, options = dict(VENDOR), ort.SessionOptions()
        providers = [(QNN, vendor), CPU]
        session = InferenceSession(CHAIN, options, providers)
        providers.pop(0)
        vendor.clear()
        options.add_free_dimension_override_by_name("N", 8)
        options.logid = "later"
        npu = fake_npu(ALL, provider=QNN)
        assert (run(session), npu.executions, npu.sessions[0].options) == (Y, 1, VENDOR)
        assert session.get_session_options().logid == ""

    def test_a_later_choice_in_its_options_is_not_its_own(self, fake_npu):
        options = ort.SessionOptions()
        session = InferenceSession(CHAIN, options)
        options.set_provider_selection_policy(ort.OrtExecutionProviderDevicePolicy.PREFER_NPU)
        npu = fake_npu(ALL, provider=QNN)
        assert (run(session), npu.executions) == (Y, 0)

    def test_threads_wait_for_it(self, fake_npu):
        class Slow(InferenceSession):
            def _register_ep_custom_ops(self, *arguments):
                time.sleep(0.05)

        session = Slow(CHAIN, providers=[QNN])
        npu = fake_npu(ALL, provider=QNN)
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(run, [session] * 4)) == [Y] * 4
        assert (npu.executions, len(npu.sessions)) == (4, 1)

    def test_a_subclass_keeps_its_own_lookup(self, fake_npu):
        class WithSettings(InferenceSession):
            def __getattr__(self, name):
                return None

        class Faulty(InferenceSession):
            size = property(lambda self: self.misspelt)

        session = WithSettings(CHAIN, providers=[QNN])
        npu = fake_npu(ALL, provider=QNN)
        assert (run(session), npu.executions) == (Y, 1)
        with pytest.raises(AttributeError, match="misspelt"):
            _ = Faulty(CHAIN).size


@pytest.fixture
def kept():
    """Uses and frees what the test has put here, after the fake is gone."""
    things = {}
    yield things
    assert QNN not in get_available_providers()
    things["native"].run(["y"], X, None)
    assert things["binding"].copy_outputs_to_cpu()[0].tolist() == Y
    assert things["npu"].executions == 1
    with pytest.raises(RuntimeError, match="is gone"):
        ort.SessionOptions().add_provider_for_devices(things["devices"], {})
    things.clear()
    gc.collect()


@pytest.mark.parametrize("device_memory", [False, True])
def test_what_an_application_keeps_stays_safe(kept, fake_npu, device_memory):
    kept["npu"] = fake_npu({"ops": "*", "device_memory": device_memory}, provider=QNN)
    session = by_name()
    binding = session.io_binding()
    binding.bind_cpu_input("x", X["x"])
    binding.bind_output("y")
    session.run_with_iobinding(binding)
    kept.update(binding=binding, native=by_name()._sess, devices=[d for d in ort.get_ep_devices() if d.ep_name == QNN])
