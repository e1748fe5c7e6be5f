"""Text to vectors, from an OpenAI-compatible /v1/embeddings endpoint."""

import http.client
import json
import os
import time
import urllib.error
import urllib.request
from collections.abc import Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from urllib.parse import urlsplit

import numpy as np

from sgm.errors import BadInput, ModelUnavailable
from sgm.models.catalogue import prefixes
from sgm.models.pace import Pace, Vectors, unit

KEY_VARIABLE = "SGM_API_KEY"
_TEXTS_A_REQUEST = 64
_LARGEST_REPLY = 64 * 2**20
_REST_SECONDS = 10  # after a failure, questions go on without it for this long
# Seconds for one request, and seconds of waiting between tries in all.
_PATIENT, _HURRIED = (120, 120), (5, 1.5)


def embeddings_url(given: str) -> str:
    try:
        url = urlsplit(given)
        is_plain = url.scheme in ("http", "https") and url.hostname and url.port != 0 and given.isascii()
    except ValueError:
        is_plain = False
    if not is_plain or "@" in url.netloc or url.query:
        raise BadInput(
            f"the endpoint must be a plain URL such as http://localhost:11434/v1; put a key in {KEY_VARIABLE}"
        )
    path = url.path.rstrip("/").removesuffix("/embeddings") or "/v1"
    return f"{url.scheme}://{url.netloc}{path}/embeddings"


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_: object, **__: object) -> None:
        return None  # the key and the notes go only where the user said


class RemoteEncoder:
    batch = 32

    def __init__(self, name: str, url: str, dimensions: int | None) -> None:
        self._name, self._url, self._dimensions, self._prefixes = name, url, dimensions, prefixes(name)
        self.key = f"{name} at {url} in {dimensions}"
        self._failure: tuple[float, str] = (0, "")
        is_local = urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")
        self._opener = urllib.request.build_opener(
            _NoRedirects, urllib.request.ProxyHandler({} if is_local else None)
        )

    def measure(self) -> int:
        """The number of dimensions. A server may take a while to load its model for this first request."""
        return int(self._embed(["dimensions"], is_hurried=False).shape[1])

    def query(self, text: str) -> Vectors:
        vector: Vectors = self._embed([self._prefixes.query + text], is_hurried=True)[0]
        return vector

    def passages(self, texts: Sequence[str], pace: Pace) -> Vectors:
        texts = [self._prefixes.passage + text for text in texts]
        starts = range(0, len(texts), _TEXTS_A_REQUEST)
        return np.concatenate(
            [self._embed(texts[at : at + _TEXTS_A_REQUEST], pace.is_hurried) for at in starts]
        )

    def _embed(self, texts: list[str], is_hurried: bool) -> Vectors:
        if is_hurried and time.monotonic() < self._failure[0]:
            raise ModelUnavailable(self._failure[1])
        try:
            return self._checked(self._post(texts, *(_HURRIED if is_hurried else _PATIENT)), len(texts))
        except ModelUnavailable as error:
            self._failure = (time.monotonic() + _REST_SECONDS, str(error))
            raise

    def _post(self, texts: list[str], timeout: float, patience: float) -> bytes:
        headers = {"Content-Type": "application/json"}
        if key := os.environ.get(KEY_VARIABLE, "").strip():
            headers["Authorization"] = f"Bearer {key}"
        request = urllib.request.Request(
            self._url, json.dumps({"model": self._name, "input": texts}).encode(), headers
        )
        backoff = 0.25
        while True:
            try:
                with self._opener.open(request, timeout=timeout) as reply:
                    return bytes(reply.read(_LARGEST_REPLY))
            except urllib.error.HTTPError as error:  # its body is never shown: some servers echo the key
                with error:
                    wait = max(backoff, _retry_after(error.headers.get("Retry-After", "")))
                if (error.code != 429 and error.code < 500) or wait > patience or backoff > 8:
                    cure = (
                        f"check {KEY_VARIABLE}"
                        if error.code in (401, 403)
                        else "check the server and the model's name"
                    )
                    raise self._unavailable(f"answered {error.code}", cure) from None
            except (OSError, http.client.HTTPException, ValueError) as error:
                cause = type(getattr(error, "reason", error)).__name__
                raise self._unavailable(
                    f"cannot be reached ({cause})", "start it, or choose another model"
                ) from None
            time.sleep(wait)
            patience, backoff = patience - wait, 2 * backoff

    def _checked(self, reply: bytes, count: int) -> Vectors:
        try:
            by_index = {item["index"]: item["embedding"] for item in json.loads(reply)["data"]}
            matrix = np.array([by_index[at] for at in range(count)], np.float32)
            if (
                len(by_index) != count
                or matrix.ndim != 2
                or not np.isfinite(matrix).all()
                or not matrix.any(axis=1).all()
            ):
                raise ValueError
        except (ValueError, KeyError, TypeError, RecursionError, OverflowError):
            raise self._unavailable(
                "did not send one vector for each text", "check that it serves embeddings"
            ) from None
        if self._dimensions not in (None, matrix.shape[1]):
            cause = f"now sends {matrix.shape[1]} dimensions, not {self._dimensions}"
            raise self._unavailable(
                cause, "if its model has changed, run sgm index with --endpoint and --model again"
            )
        return unit(matrix)

    def _unavailable(self, cause: str, cure: str) -> ModelUnavailable:
        return ModelUnavailable(f"the endpoint {self._url} {cause}; {cure}")


def _retry_after(value: str) -> float:
    """Seconds, or a date."""
    with suppress(ValueError):
        return float(value)
    with suppress(ValueError, TypeError):
        return parsedate_to_datetime(value).timestamp() - time.time()
    return 0
