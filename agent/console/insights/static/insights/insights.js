document.getElementById("print").addEventListener("click", () => window.print());

// Another tenant has other regions, and may keep other periods.
document.querySelector(".insights select[name=tenant]")?.addEventListener("change", event => {
  location.search = new URLSearchParams({tenant: event.target.value});
});
