// A server that has stopped cannot say so. The page asks after it, and says so itself.
(() => {
  let started;
  const ask = async () => {
    const running = await fetch("gradio_api/app_id", { cache: "no-store" })
      .then((reply) => reply.text())
      .catch(() => null);
    started ??= running;
    if (running !== null && running === started) {
      setTimeout(ask, 2000);
      return;
    }
    const message = Object.assign(document.createElement("p"), { id: "stopped", role: "alert" });
    message.className = "problem";
    message.textContent =
      "The app has stopped, and so has any scoring. Run wassa app again, and reload this page.";
    document.body.prepend(message);
    document.querySelectorAll(".working").forEach((sign) => sign.remove());
  };
  ask();
})();
