"""Integration with a real llama-server, which these tests start on loopback."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import closing, contextmanager, suppress
from types import SimpleNamespace

import pytest
lazy import gguf
lazy from safetensors.torch import load_file

from bard_desktop.generation.requests import GenerationOptions, InfeasibleRequestError, LineRequest
from bard_desktop.remote.address import parse_server_address
from bard_desktop.remote.client import ServerClient, select_model
from bard_desktop.remote.errors import ServerError

pytestmark = pytest.mark.skipif(not shutil.which("llama-server"), reason="llama-server is not on the PATH")
STARTUP_TIMEOUT_SECONDS = 120
CONTEXT_LENGTH = 1536
REPLACED_LINE = "A man is painting benches in the park."


def add_tokenizer(writer, directory, config):
    tokenizer = json.loads((directory / "tokenizer.json").read_text("utf-8"))
    tokens = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    special_tokens = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special_tokens else 1 for token in tokens])
    merges = tokenizer["model"]["merges"]
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(json.loads((directory / "tokenizer_config.json").read_text("utf-8"))["chat_template"])


def convert_to_gguf(directory, output_path):
    """Write the SmolLM2 checkpoint in `directory` to `output_path`, with 8-bit matrices."""
    config = json.loads((directory / "config.json").read_text("utf-8"))
    head_size = config["hidden_size"] // config["num_attention_heads"]
    writer = gguf.GGUFWriter(output_path, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    add_tokenizer(writer, directory, config)
    tensor_names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in load_file(directory / "model.safetensors").items():
        array, gguf_name = tensor.float().numpy(), tensor_names.get_name(name, try_suffixes=(".weight",))
        if "q_proj" in name or "k_proj" in name:
            # llama.cpp rotates adjacent pairs of a head's dimensions, whereas transformers pairs its two halves.
            array = array.reshape(-1, 2, head_size // 2, array.shape[1]).swapaxes(1, 2).reshape(array.shape)
        dtype = gguf.GGMLQuantizationType.Q8_0 if array.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(gguf_name, gguf.quantize(array, dtype), raw_dtype=dtype)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@contextmanager
def run_llama_server(model_path, *arguments):
    """Start llama-server on a free port, and yield its `url` and a `client` once it lists its model."""
    with socket.create_server(("127.0.0.1", 0)) as reservation:
        port = reservation.getsockname()[1]
    command = ["llama-server", "--model", model_path, "--alias", "small", "--host", "127.0.0.1", "--port", port]
    command += ["--ctx-size", CONTEXT_LENGTH, "--parallel", 1, "--threads", 1, *arguments]
    log_path = model_path.with_name(f"{port}.log")
    with log_path.open("wb") as log, subprocess.Popen(map(str, command), stdout=log, stderr=log) as process:
        try:
            url, deadline = f"http://127.0.0.1:{port}", time.monotonic() + STARTUP_TIMEOUT_SECONDS
            client = ServerClient(parse_server_address(url))
            while True:
                assert process.poll() is None and time.monotonic() < deadline, log_path.read_text(errors="replace")
                with suppress(ServerError):
                    if client.list_models():
                        break
                time.sleep(0.2)
            yield SimpleNamespace(url=url, client=client)
        finally:
            process.kill()


@pytest.fixture(scope="module")
def model_path(chat_model, tmp_path_factory):
    path = tmp_path_factory.mktemp("llama") / "small.gguf"
    convert_to_gguf(chat_model.find_local_directory(), path)
    yield path
    path.unlink()


@pytest.fixture(scope="module")
def llama_server(model_path):
    with run_llama_server(model_path) as server:
        yield server


def test_llama_server_lists_its_model_and_streams(llama_server):
    assert select_model(llama_server.client, "") == "small"
    text = ""
    with closing(llama_server.client.stream_response("small", "What is the capital of France?", 0, 1)) as chunks:
        assert any("Paris" in (text := text + chunk.text) for chunk in chunks), text


def test_llama_server_reports_context_overflow(llama_server):
    with pytest.raises(ServerError, match="does not fit the context"):
        list(llama_server.client.stream_response("small", "rain and " * CONTEXT_LENGTH, 0, 1))


def test_suggest_lines_validates_llama_server_output(model_path, create_writer, create_poem):
    """A 135M model cannot satisfy the meter, so `grammar` forces one invalid line followed by one valid line."""
    grammar = rf'root ::= "- A man is decorating benches in the park.\n- {REPLACED_LINE}\n"'
    request = LineRequest(create_poem(), 2, GenerationOptions(seed=1), count=1, replace_span=(9, 17))
    with run_llama_server(model_path, "--grammar", grammar) as server:
        assert [candidate.text for candidate in create_writer(server, "small").suggest_lines(request)] == [
            REPLACED_LINE
        ]
        with pytest.raises(InfeasibleRequestError, match="must match"):
            create_writer(server, "small").suggest_lines(LineRequest(request.poem, 2, end_word="bark", count=1))
