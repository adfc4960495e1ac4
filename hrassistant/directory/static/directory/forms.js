// The server acts on a form once. Holding back the second click of a double click also keeps the first one's
// page, which may show something that cannot be shown again.
{
  const DOUBLE_CLICK_MILLISECONDS = 1000;
  const sentAt = new WeakMap();
  window.addEventListener("submit", (event) => {
    if (event.defaultPrevented || event.target.getAttribute("method") !== "post") return;
    if (event.timeStamp - sentAt.get(event.target) < DOUBLE_CLICK_MILLISECONDS) event.preventDefault();
    else sentAt.set(event.target, event.timeStamp);
  });
}
