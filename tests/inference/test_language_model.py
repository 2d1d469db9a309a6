import json
import os
import random
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from peft import LoraConfig, get_peft_model
from safetensors.torch import save_file

from bard_desktop.common.errors import BardError, JobCancelledError
from bard_desktop.inference import weight_cache
from bard_desktop.inference.backends import int8, kv_cache, llama
from bard_desktop.inference.backends.kernels import Kernel
from bard_desktop.inference.checkpoint import ModelCheckpoint
from bard_desktop.inference.device import FULL_PRECISION, Device, select_device
from bard_desktop.inference.language_model import LanguageModel

SIZES = {"vocab_size": 49152, "hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4}
CONFIGS = {
    "llama": lambda: transformers.LlamaConfig(
        **SIZES, num_key_value_heads=2, intermediate_size=128, initializer_range=0.2
    ),
    "qwen": lambda: transformers.Qwen2Config(
        **SIZES, num_key_value_heads=2, intermediate_size=128, initializer_range=0.2
    ),
    "gpt2": lambda: transformers.GPT2Config(**SIZES, initializer_range=0.2),
    "bloom": lambda: transformers.BloomConfig(**SIZES, initializer_range=0.2),
}
GROUPED_SIZES = SIZES | {"num_key_value_heads": 2, "intermediate_size": 128, "initializer_range": 0.2}
CONFIGS |= {
    "mistral-window": lambda: transformers.MistralConfig(**GROUPED_SIZES, sliding_window=12),
    "qwen-window": lambda: transformers.Qwen2Config(
        **GROUPED_SIZES, use_sliding_window=True, sliding_window=12, max_window_layers=1
    ),
    "gemma-window": lambda: transformers.Gemma2Config(**GROUPED_SIZES, head_dim=16, sliding_window=12),
    "neo-window": lambda: transformers.GPTNeoConfig(
        **SIZES, attention_types=[[["global", "local"], 1]], window_size=12, initializer_range=0.2
    ),
}
VERSE = "The rain had stopped before we reached the gate,\nAnd all the road was shining like a plate.\n"


@pytest.fixture(scope="module")
def tokenizer(small_model):
    return transformers.AutoTokenizer.from_pretrained(small_model.find_local_directory())


def save_random_model(kind, tokenizer, directory):
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(CONFIGS[kind]()).eval()
    model.save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    return model


def compute_reference_logprobs(model, tokens):
    with torch.no_grad():
        return model(input_ids=torch.tensor([tokens])).logits[0].float().log_softmax(1).numpy()


@pytest.mark.parametrize("kind", CONFIGS)
def test_predict_matches_reference_as_branches_are_added_and_dropped(kind, tokenizer, tmp_path):
    reference = save_random_model(kind, tokenizer, tmp_path)
    model, rng = LanguageModel(kind, tmp_path, None, FULL_PRECISION), random.Random(1)
    beams = [(model.retain_contexts([VERSE])[0], model.tokenizer.encode(VERSE))]
    for _ in range(8):
        extensions = [(*rng.choice(beams), rng.choices(range(100, 105), k=rng.randint(0, 3))) for _ in range(4)]
        beams = [(prefix.append_tokens(new_tokens), tokens + new_tokens) for prefix, tokens, new_tokens in extensions]
        del extensions
        for row, (_, tokens) in zip(model.predict([prefix for prefix, _ in beams]), beams, strict=True):
            np.testing.assert_allclose(row, compute_reference_logprobs(reference, tokens)[-1], atol=2e-3)


@pytest.mark.parametrize("kind", ["llama", "gpt2"])
def test_merged_and_runtime_adapters_match_peft(kind, tokenizer, tmp_path):
    base = save_random_model(kind, tokenizer, tmp_path / "base")
    tokens = tokenizer.encode(VERSE)
    untuned = compute_reference_logprobs(base, tokens)[-1]
    targets = ["q_proj", "v_proj", "down_proj"] if kind == "llama" else ["c_attn"]
    config = LoraConfig(
        r=4, lora_alpha=8, target_modules=targets, init_lora_weights=False, fan_in_fan_out=kind == "gpt2"
    )
    tuned = get_peft_model(base, config).eval()
    tuned.save_pretrained(tmp_path / "style")
    expected = compute_reference_logprobs(tuned, tokens)[-1]
    assert np.abs(expected - untuned).max() > 0.1

    model = LanguageModel(kind, tmp_path / "base", None, FULL_PRECISION)
    shutil.copytree(tmp_path / "style", tmp_path / "twin")
    mixed_weights = {tmp_path / "style": 0.3, tmp_path / "twin": 0.7}
    for adapter_weights, expected_logprobs in (
        ({}, untuned),
        ({tmp_path / "style": 1}, expected),
        ({}, untuned),
        (mixed_weights, expected),
    ):
        model.set_adapters(adapter_weights)
        np.testing.assert_allclose(model.predict(model.retain_contexts([VERSE]))[0], expected_logprobs, atol=2e-3)
    if kind == "llama":
        model = LanguageModel(kind, tmp_path / "base", tmp_path / "style", FULL_PRECISION)
        np.testing.assert_allclose(model.predict(model.retain_contexts([VERSE]))[0], expected, atol=2e-3)


def save_adapter(base, directory, **options):
    config = LoraConfig(**{"r": 4, "target_modules": ["q_proj", "v_proj"], "init_lora_weights": False} | options)
    tuned = get_peft_model(base, config).eval()
    tuned.save_pretrained(directory, save_embedding_layers=False)
    return tuned


@pytest.mark.parametrize(
    "options", [{"use_rslora": True}, {"rank_pattern": {"q_proj": 2}}, {"alpha_pattern": {"v_proj": 20}}], ids=str
)
def test_adapter_scaling_matches_peft(options, tokenizer, tmp_path):
    tuned = save_adapter(save_random_model("llama", tokenizer, tmp_path), tmp_path / "style", **options)
    model = LanguageModel("llama", tmp_path, None, FULL_PRECISION)
    model.set_adapters({tmp_path / "style": 1})
    expected = compute_reference_logprobs(tuned, model.tokenizer.encode(VERSE))[-1]
    np.testing.assert_allclose(model.predict(model.retain_contexts([VERSE]))[0], expected, atol=2e-3)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"use_dora": True}, "DoRA"),
        ({"init_lora_weights": "pissa"}, "pissa"),
        ({"modules_to_save": ["norm"]}, "norm.weight"),
        ({"target_modules": ["lm_head"]}, "lm_head"),
    ],
)
def test_adapter_with_unsupported_feature_is_rejected(options, cause, tokenizer, tmp_path):
    save_adapter(save_random_model("llama", tokenizer, tmp_path), tmp_path / "style", **options)
    with pytest.raises(BardError, match=cause):
        LanguageModel("llama", tmp_path, None, FULL_PRECISION).set_adapters({tmp_path / "style": 1})


@pytest.mark.parametrize("shard_size", ["1GB", "1MB"])
def test_checkpoint_ignores_unreferenced_weight_files(shard_size, tokenizer, tmp_path):
    reference = save_random_model("llama", tokenizer, tmp_path)
    (tmp_path / "model.safetensors").unlink()
    reference.save_pretrained(tmp_path, max_shard_size=shard_size)
    save_file({"model.norm.weight": torch.zeros(64)}, tmp_path / "model_old.safetensors")
    assert torch.equal(ModelCheckpoint(tmp_path).load_weight("model.norm"), reference.model.norm.weight)


def test_set_probe_reads_layer_input(tokenizer, tmp_path):
    reference = save_random_model("llama", tokenizer, tmp_path)
    model, matrix = LanguageModel("llama", tmp_path, None, FULL_PRECISION), torch.randn(64, 3)
    model.set_probe({1: matrix})
    (context,) = model.retain_contexts([VERSE])
    model.predict([context])
    with torch.no_grad():
        states = reference(
            input_ids=torch.tensor([model.tokenizer.encode(VERSE)]), output_hidden_states=True
        ).hidden_states[1][0]
    expected = torch.nn.functional.rms_norm(states, [64]) @ matrix
    np.testing.assert_allclose([context.parent.probe_outputs, context.probe_outputs], expected[-2:], atol=2e-3)


def test_predict_preserves_float32_loss(engine, small_model):
    reference = ModelCheckpoint(small_model.find_local_directory()).load_model()
    tokens = engine.model.tokenizer.encode(
        VERSE + "My sister went ahead to find the key,\nAnd left the dog and all the bags with me."
    )
    (root,) = engine.model.retain_contexts([""])
    fast = engine.model.predict([root.append_tokens(tokens[:end]) for end in range(1, len(tokens))])
    full = compute_reference_logprobs(reference.float(), tokens)
    losses = [-np.mean([row[token] for row, token in zip(rows, tokens[1:], strict=False)]) for rows in (fast, full)]
    assert losses[0] == pytest.approx(losses[1], rel=0.02)


@pytest.mark.skipif(not int8.is_int8_available(), reason="needs an x86 CPU")
@pytest.mark.parametrize("kernel", ["default", "without VNNI"])
def test_int8_matrix_tolerates_outlier_channel(kernel, monkeypatch):
    if "without" in kernel:
        monkeypatch.setattr(int8, "has_vnni", lambda: False)
    torch.manual_seed(0)
    weight, rows = torch.randn(96, 256), torch.randn(5, 256)
    rows[:, 3], weight[:, 3] = 150, 0
    exact = rows @ weight.T
    unrotated_scale = rows.abs().amax(1, keepdim=True) / 127
    unrotated_error = (((rows / unrotated_scale).round() * unrotated_scale) @ weight.T - exact).norm()
    assert (int8.Int8Matrix(int8.quantize_weight([weight], weight.shape))(rows) - exact).norm() < unrotated_error / 2


@pytest.mark.skipif(not int8.is_int8_available(), reason="needs an x86 CPU")
def test_has_vnni_is_false_when_limited_to_avx2():
    script = "from bard_desktop.inference.backends import int8; print(int8.has_vnni())"
    environment = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).strip() == "False"


def test_kv_cache_remains_valid_after_cancellation_and_reuses_freed_slots(tokenizer, tmp_path):
    reference = save_random_model("llama", tokenizer, tmp_path)
    model = LanguageModel("llama", tmp_path, None, FULL_PRECISION)
    calls = iter([False, False, True])

    def raise_if_cancelled():
        if next(calls, False):
            raise JobCancelledError

    model.raise_if_cancelled = raise_if_cancelled
    (context,) = model.retain_contexts([VERSE])
    with pytest.raises(JobCancelledError):
        model.predict([context])
    np.testing.assert_allclose(
        model.predict([context])[0], compute_reference_logprobs(reference, model.tokenizer.encode(VERSE))[-1], atol=2e-3
    )
    for token in range(100, 400):
        beam = context.append_tokens([token])
        model.predict([beam])
    assert beam.slot <= context.length + 1


def test_graph_runner_padding_preserves_logprobs(tokenizer, tmp_path, graph_captures):
    reference = save_random_model("llama", tokenizer, tmp_path)
    model = LanguageModel("llama", tmp_path, None, replace(FULL_PRECISION, uses_graphs=True))
    capture_count, (context,) = len(graph_captures), model.retain_contexts([VERSE])
    for new_tokens in ([], [100], [100, 101], [102, 103, 104], range(100, 140)):
        expected = compute_reference_logprobs(reference, [*model.tokenizer.encode(VERSE), *new_tokens])[-1]
        np.testing.assert_allclose(model.predict([context.append_tokens(new_tokens)])[0], expected, atol=2e-3)
    assert len(graph_captures) == capture_count > 0


@pytest.mark.parametrize("uses_graphs", [False, True])
def test_set_adapters_reuses_cached_files_graphs_and_contexts(uses_graphs, tokenizer, tmp_path, graph_captures):
    expected = {}
    for name, rank in (("first", 4), ("second", 8), ("large", 60)):
        tuned = save_adapter(save_random_model("llama", tokenizer, tmp_path), tmp_path / name, r=rank)
        expected[name] = compute_reference_logprobs(tuned, tokenizer.encode(VERSE + VERSE))
    model = LanguageModel("llama", tmp_path, None, replace(FULL_PRECISION, uses_graphs=uses_graphs))
    capture_count, tokens = len(graph_captures), model.tokenizer.encode(VERSE)
    for step, name in enumerate(["first", "second", "first", "second", "large", "first"]):
        model.set_adapters({tmp_path / name: 1})
        (context,) = model.retain_contexts([VERSE])
        assert context.cached == (step in (2, 3, 5))
        actual = model.predict([context.append_tokens(tokens[:step])])[0]
        np.testing.assert_allclose(actual, expected[name][len(tokens) + step - 1], atol=2e-3)
        # Only a rank above the buffers' capacity needs a new graph.
        assert len(graph_captures) == capture_count + (uses_graphs and step >= 4)
        (tmp_path / name / "adapter_model.safetensors").write_bytes(b"")


def test_float16_tolerates_residual_beyond_its_range(tokenizer, tmp_path, monkeypatch):
    reference = save_random_model("llama", tokenizer, tmp_path)
    reference.model.layers[0].mlp.down_proj.weight.data[0] *= 40_000
    reference.save_pretrained(tmp_path)
    device = Device("cpu", torch.float16, torch.float16)
    model = LanguageModel("llama", tmp_path, None, device)
    expected = compute_reference_logprobs(reference, model.tokenizer.encode(VERSE))[-1]
    np.testing.assert_allclose(model.predict(model.retain_contexts([VERSE]))[0], expected, atol=0.05)
    monkeypatch.setattr(llama, "_FLOAT16_RESIDUAL_SCALE", 1.0)
    model = LanguageModel("llama", tmp_path, None, device)
    with pytest.raises(FloatingPointError):
        model.predict(model.retain_contexts([VERSE]))[0]


@pytest.mark.parametrize("kernel", [Kernel.X86_INT8] * int8.is_int8_available() + [Kernel.WEIGHT_ONLY_INT8])
def test_weight_cache_preserves_logprobs(kernel, tokenizer, tmp_path, monkeypatch):
    save_adapter(save_random_model("llama", tokenizer, tmp_path), tmp_path / "style")
    monkeypatch.setattr(weight_cache, "_MIN_FREE_BYTES", 0)
    results, device = [], replace(FULL_PRECISION, kernel=kernel)
    for _ in range(2):
        model = LanguageModel("llama", tmp_path, tmp_path / "style", device, cache_directory=tmp_path / "cache")
        results.append(model.predict(model.retain_contexts([VERSE]))[0])
        monkeypatch.setattr(int8, "quantize_weight", lambda *_: pytest.fail("a cached weight was quantized again"))
    np.testing.assert_array_equal(*results)


def test_default_architecture_loads_without_transformers(small_model):
    script = (
        "import sys, pathlib, bard_desktop.engine; from bard_desktop.inference.checkpoint import ModelCheckpoint;"
        "ModelCheckpoint(pathlib.Path(sys.argv[1])).load_tokenizer(); print('transformers' in sys.modules)"
    )
    command = [sys.executable, "-c", script, small_model.find_local_directory()]
    assert subprocess.check_output(command, text=True).strip() == "False"


def test_load_tokenizer_matches_transformers(small_model, tokenizer):
    text_tokenizer = ModelCheckpoint(small_model.find_local_directory()).load_tokenizer()
    assert (text_tokenizer.end_token, text_tokenizer.start_tokens) == (tokenizer.eos_token_id, [])
    for text in (VERSE, "Dates: 1830-1886\n\n    O’er the café — 🙂 , isn't it ?"):
        assert text_tokenizer.encode(text) == tokenizer.encode(text)
        assert text_tokenizer.decode(text_tokenizer.encode(text)) == text


@pytest.mark.parametrize("kind", ["llama", "gpt2"])
def test_kv_cache_preserves_states_when_reallocated(kind, tokenizer, tmp_path, monkeypatch):
    monkeypatch.setattr(kv_cache, "_INITIAL_CAPACITY", 32)
    reference, model = save_random_model(kind, tokenizer, tmp_path), LanguageModel(kind, tmp_path, None, FULL_PRECISION)
    for text in (VERSE, VERSE * 8):
        actual = model.predict(model.retain_contexts([text]))[0]
        np.testing.assert_allclose(
            actual, compute_reference_logprobs(reference, model.tokenizer.encode(text))[-1], atol=2e-3
        )


@pytest.mark.parametrize("rope_scaling", [None, {"rope_type": "linear", "factor": 4.0}])
def test_checkpoint_loads_legacy_llama_config(rope_scaling, tokenizer, tmp_path):
    save_random_model("llama", tokenizer, tmp_path)
    config = json.loads((tmp_path / "config.json").read_text())
    for field in ("rope_parameters", "head_dim", "mlp_bias"):
        del config[field]
    (tmp_path / "config.json").write_text(json.dumps(config | {"rope_theta": 300, "rope_scaling": rope_scaling}))
    model = LanguageModel("old", tmp_path, None, FULL_PRECISION)
    expected = compute_reference_logprobs(ModelCheckpoint(tmp_path).load_model(), model.tokenizer.encode(VERSE))[-1]
    np.testing.assert_allclose(model.predict(model.retain_contexts([VERSE]))[0], expected, atol=2e-3)


def test_tokenizer_encodes_special_token_text_as_ordinary_text(engine):
    assert engine.model.tokenizer.end_token not in engine.model.tokenizer.encode("and then <|endoftext|> she said")


def test_tokenizer_encodes_trailing_stanza_break_as_mid_document(engine):
    encode = engine.model.tokenizer.encode
    assert encode(VERSE + "\n") + encode("Along") == encode(VERSE + "\nAlong")


def test_checkpoint_rejects_pickled_weights(tokenizer, tmp_path):
    model = save_random_model("gpt2", tokenizer, tmp_path)
    (tmp_path / "model.safetensors").unlink()
    torch.save(model.state_dict(), tmp_path / "pytorch_model.bin")
    with pytest.raises(BardError, match="not a language model"):
        LanguageModel("pickled", tmp_path, None, FULL_PRECISION)


@pytest.mark.skipif(select_device().name == "cpu", reason="needs a GPU")
@pytest.mark.parametrize("kind", ["llama", "gpt2"])
def test_predict_on_gpu_matches_cpu(kind, tokenizer, tmp_path):
    reference = save_random_model(kind, tokenizer, tmp_path)
    model = LanguageModel(kind, tmp_path, None, select_device())
    (context,) = model.retain_contexts([VERSE])
    for new_tokens in ([], [100], [100, 101], [102]):
        expected = compute_reference_logprobs(reference, model.tokenizer.encode(VERSE) + new_tokens)[-1]
        assert np.abs(np.exp(model.predict([context.append_tokens(new_tokens)])[0]) - np.exp(expected)).sum() < 0.15
