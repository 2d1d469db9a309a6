import os
import subprocess
import sys

import espeakng_loader
import pytest

from bard_desktop.prosody.pronunciation.g2p import predict_phones

SCRIPT = """
import sys, espeakng_loader
espeakng_loader.get_data_path = lambda: sys.argv[1]
from bard_desktop.prosody.pronunciation.g2p import predict_phones
print(*predict_phones("frumious"))
"""


@pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")
@pytest.mark.parametrize("byte_count", [140, 159, 160, 250])
def test_predict_phones_is_independent_of_data_path_length(tmp_path_factory, byte_count):
    parent = tmp_path_factory.mktemp("e")
    data_directory = parent / ("d" * (byte_count - len(os.fsencode(parent)) - 1))
    data_directory.symlink_to(espeakng_loader.get_data_path())
    result = subprocess.run([sys.executable, "-c", SCRIPT, data_directory], capture_output=True, text=True, check=True)
    assert result.stdout.startswith("F R")
    assert tuple(result.stdout.split()) == predict_phones("frumious")
