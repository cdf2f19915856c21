"""Serves one review on loopback, to whoever has the token in its URL."""

import secrets
import socket
from collections.abc import Awaitable, Callable
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse, JSONResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles

import obverse.report
from obverse.errors import ObverseError
from obverse.review.stage import explained
from obverse.review.state import Review
from obverse.review.views import data, frame, pairs, production, results, shortcuts, trying

HOST = "127.0.0.1"

_STATIC = Path(__file__).with_name("static")
_MOST_BYTES = 1_000_000
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def make_app(review: Review, port: int, token: str) -> FastAPI:
    """The application for a `review` that listens on this `port`, and asks for this `token`."""
    app, hosts = FastAPI(openapi_url=None), {f"{HOST}:{port}", f"localhost:{port}"}

    def refusal(request: Request) -> tuple[int, str] | None:
        headers, host = request.headers, request.headers.get("host")
        if host not in hosts or headers.get("origin", f"http://{host}") != f"http://{host}":
            return 403, "This page answers only at its own address, and only to itself."
        given = request.query_params.get("token", "").encode()
        is_static = request.scope["path"].startswith("/static/")  # these hold no data
        if not is_static and not secrets.compare_digest(given, token.encode()):
            return 403, "Open the whole address that `obverse review` printed, with its token."
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > _MOST_BYTES:
            return 413, f"A request must state its length, of at most {_MOST_BYTES:,} bytes."
        return None

    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        refused = refusal(request)
        response = PlainTextResponse(refused[1], refused[0]) if refused else await answer(request)
        response.headers.update(_HEADERS)
        return response

    @app.exception_handler(ObverseError)
    @app.exception_handler(OSError)
    def explain(_: Request, error: Exception) -> Response:
        return JSONResponse({"detail": explained(error)}, 400)

    @app.get("/")
    def page() -> Response:
        return FileResponse(_STATIC / "index.html")

    @app.get("/static/style.css")
    def shared_style() -> Response:
        return FileResponse(Path(obverse.report.__file__).with_name("style.css"))

    app.state.review = review
    for view in (frame, production, shortcuts, trying, pairs, results, data):
        app.include_router(view.routes, prefix="/api")
    app.mount("/static", StaticFiles(directory=_STATIC))
    return app


def serve(review: Review, port: int, announce: Callable[[str], object]) -> None:
    """Serve a review until the process is interrupted.

    Args:
        review: The review. Its background work is started here.
        port: The port, or 0 for any free one.
        announce: Receives the page's URL, once the port is open.
    """
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise ObverseError(f"Cannot use the port {port}: {error.strerror}.") from error
    # Or a small answer would wait 40 ms for the browser's acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
    config = uvicorn.Config(make_app(review, port, token), log_level="warning", access_log=False)
    review.advance()
    announce(f"http://{HOST}:{port}/?token={token}")
    uvicorn.Server(config).run([listener])
