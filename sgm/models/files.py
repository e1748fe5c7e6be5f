"""A model's published files, from a local folder or the Hugging Face hub."""

import json
import sys
from pathlib import Path
from typing import Any

from sgm.errors import ModelUnavailable

WORDS_FILE = "words.bin"  # only our own conversions have it
_CHOICES = "default, fast, multilingual, a Hugging Face id or a folder"


class Published:
    def __init__(self, name: str) -> None:
        self.name = name

    def find(self, file: str) -> Path | None:
        if Path(self.name).is_dir():
            return path if (path := Path(self.name, file)).is_file() else None
        try:
            return self._cached(file) or self._download(file)
        except ModelUnavailable:
            if self._has_cached_weights():  # offline, an optional file cannot be told from a missing one
                return None
            raise

    def require(self, *choices: str) -> Path:
        for file in choices:
            if path := self.find(file):
                return path
        raise ModelUnavailable(f"the model {self.name} has no {' or '.join(choices)}; choose another model")

    def json(self, file: str) -> dict[str, Any]:
        path = self.find(file)
        return dict(json.loads(path.read_bytes())) if path else {}

    def _has_cached_weights(self) -> bool:
        weights = ("model.safetensors", "onnx/model_quantized.onnx")
        return all(map(self._cached, ("config.json", "tokenizer.json"))) and any(map(self._cached, weights))

    def _cached(self, file: str) -> Path | None:
        from huggingface_hub import try_to_load_from_cache

        try:
            found = try_to_load_from_cache(self.name, file)
        except ValueError:
            raise self._unknown() from None
        return Path(found) if isinstance(found, str) else None

    def _download(self, file: str) -> Path | None:
        from huggingface_hub import errors, hf_hub_download, utils

        if not sys.stderr.isatty():
            utils.disable_progress_bars()  # type: ignore[attr-defined]
        try:
            return Path(hf_hub_download(self.name, file))
        except (errors.RepositoryNotFoundError, ValueError):
            raise self._unknown() from None
        except Exception as error:  # the hub's HTTP client has an error tree of its own
            responses = (getattr(each, "response", None) for each in (error, error.__cause__))
            if any(response is not None and response.status_code == 404 for response in responses):
                return None
            raise ModelUnavailable(
                f"the model {self.name} could not be downloaded ({type(error.__cause__ or error).__name__}); "
                f"check the network, and that --model is {_CHOICES}"
            ) from error

    def _unknown(self) -> ModelUnavailable:
        return ModelUnavailable(f"there is no model {self.name!r}; use {_CHOICES}")
