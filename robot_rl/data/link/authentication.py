"""Authenticates what passes between a cell and its learner, with a key that both hold. It does not encrypt."""

import hmac
import json
from pathlib import Path
from typing import Any

from robot_rl.core.errors import ConfigError, DataError

_KEY_BYTES = (32, 4096)
_TAG_BYTES = 32
_FIELD = "seal"  # the signature's key on the wire


class Signer:
    """HMAC-SHA-256. It covers the topic too, so that no message passes for one of another. Without a key it is off."""

    def __init__(self, key: bytes | None = None) -> None:
        self._key = key

    @classmethod
    def read(cls, key_file: str | None) -> "Signer":
        """Raises `ConfigError` if the file holds no usable key. Blanks around it are no part of it."""
        if key_file is None:
            return cls()
        hint = "Make one with: openssl rand -hex 32 > FILE"
        path, (least, most) = Path(key_file), _KEY_BYTES
        try:
            if not path.is_file():
                raise ConfigError(f"fleet.key_file={key_file} is not a file. {hint}")
            with path.open("rb") as file:
                key = file.read(most + 1).removeprefix(b"\xef\xbb\xbf").strip()
        except OSError as error:
            raise ConfigError(f"Cannot read fleet.key_file={key_file}: {error.strerror}.") from error
        if len(key) < least or path.stat().st_size > most:
            raise ConfigError(f"fleet.key_file={key_file} must hold from {least} to {most} bytes. {hint}")
        return cls(key)

    def sign(self, topic: str, blob: bytes) -> bytes:
        return blob + self._tag(topic, blob)

    def verify(self, topic: str, message: bytes) -> bytes:
        """The inverse of `sign`. Raises `DataError` unless the key is the same."""
        if self._key is None:
            return message
        blob = message[:-_TAG_BYTES]
        self._compare(message[-_TAG_BYTES:], self._tag(topic, blob))
        return blob

    def sign_json(self, topic: str, content: dict[str, Any]) -> dict[str, Any]:
        """The content stays readable, for `ros2 topic echo`."""
        if self._key is None:
            return content
        return content | {_FIELD: self._tag(topic, json.dumps(content, sort_keys=True).encode()).hex()}

    def verify_json(self, topic: str, text: str) -> dict[str, Any]:
        """The inverse of `sign_json`, from the message's text."""
        try:
            content = dict(json.loads(text))
        except (ValueError, TypeError, RecursionError) as error:
            raise DataError("it is no JSON object") from error
        if self._key is not None:
            given = str(content.pop(_FIELD, "")).encode(errors="replace")
            self._compare(given, self.sign_json(topic, content)[_FIELD].encode())
        return content

    def _tag(self, topic: str, blob: bytes) -> bytes:
        return b"" if self._key is None else hmac.digest(self._key, topic.encode() + b"\0" + blob, "sha256")

    @staticmethod
    def _compare(given: bytes, due: bytes) -> None:
        if not hmac.compare_digest(given, due):
            raise DataError("it was not made with the key in fleet.key_file")
