// A server that has stopped cannot say so. The page asks after it, and says so itself.
(() => {
  const message = Object.assign(document.createElement("p"), {
    id: "stopped",
    className: "problem",
    role: "alert",
    textContent:
      "The app has stopped, and so has any scoring. Run wassa app again, and reload this page.",
  });
  let started; // the id of the server that this page came from
  const ask = async () => {
    const running = await fetch("gradio_api/app_id", { cache: "no-store" })
      .then((reply) => reply.text())
      .catch(() => null);
    started ??= running;
    if (running !== null && running === started) {
      message.remove(); // one request can fail, as when the computer wakes
    } else if (!message.isConnected) {
      document.body.prepend(message);
      document.querySelectorAll(".working").forEach((sign) => sign.remove());
    }
    setTimeout(ask, 2000);
  };
  ask();
})();
