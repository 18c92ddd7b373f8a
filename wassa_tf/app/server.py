"""Starting the page on loopback, and leaving nothing behind when it stops."""

import os
import signal
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

from wassa_tf.app.guards import HOST, middleware
from wassa_tf.app.models import Models
from wassa_tf.app.service import Service
from wassa_tf.errors import InputError


def serve(models: Models, port: int | None, announce: Callable[[str], None]) -> None:
    """Run until interrupted. `announce` gets the address once the page can score."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # Closing the terminal is SIGHUP on Linux and macOS, and SIGBREAK on Windows.
    for ending in signal.Signals:
        asked_to_end = ending.name in ("SIGTERM", "SIGHUP", "SIGBREAK")
        if asked_to_end and signal.getsignal(ending) != signal.SIG_IGN:  # as under nohup
            signal.signal(ending, signal.default_int_handler)

    with suppress(KeyboardInterrupt), ExitStack() as stack:
        private = tempfile.TemporaryDirectory(prefix="wassa-app-", ignore_cleanup_errors=True)
        folder = Path(stack.enter_context(private)).resolve()
        _set_environment(folder)
        from wassa_tf.app.page import appearance, build_page  # Gradio reads the environment now

        service = Service(models, folder)
        page = build_page(service)
        stack.callback(page.close, verbose=False)
        stack.enter_context(closing(service))
        _launch(page, port, appearance(), middleware(service.is_upload))
        service.warm_up()
        announce(page.local_url)
        while page.server.thread.is_alive():  # Windows cannot interrupt a wait with no end
            page.server.thread.join(0.5)


def _set_environment(folder: Path) -> None:
    # Settings meant for another Gradio app could share this one, or serve other folders.
    for name in [name for name in os.environ if name.startswith("GRADIO_")]:
        del os.environ[name]
    os.environ.update(GRADIO_TEMP_DIR=str(folder), GRADIO_ANALYTICS_ENABLED="False")
    # Gradio calls its own address as it starts, and would do so through any proxy.
    unproxied = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    if unproxied != "*":
        os.environ["no_proxy"] = ",".join(filter(None, [unproxied, HOST]))


def _launch(page: Any, port: int | None, appearance: dict[str, Any], guards: list[Any]) -> None:
    try:
        page.launch(
            server_name=HOST,
            server_port=port,
            share=False,
            run_history=False,  # it would keep essays in the browser's storage
            enable_monitoring=False,
            ssr_mode=False,
            footer_links=[],
            app_kwargs={"middleware": guards},
            _frontend=False,  # or a busy computer fails Gradio's three-second check of the page
            quiet=True,
            prevent_thread_lock=True,
            **appearance,
        )
    except OSError as error:
        taken = f"Port {port} is in use or not allowed" if port else "No port from 7860 is free"
        raise InputError(f"{taken}. Name another with --port.") from error
