"""Responses that a browser saves, and never shows."""

import io
import zipfile
from collections.abc import Mapping

from flask import Response, send_file


def zip_download(name: str, files: Mapping[str, bytes]) -> Response:
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return download(f"{name}.zip", packed.getvalue(), "application/zip")


def download(name: str, content: bytes, mimetype: str = "application/octet-stream") -> Response:
    response = send_file(io.BytesIO(content), mimetype, as_attachment=True, download_name=name)
    response.headers["Cache-Control"] = "no-store"
    return response
