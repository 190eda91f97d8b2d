// Follow the featured estimates along the path of α.
function setUpSlider(path) {
  const slider = document.querySelector("#slider input");
  function show() {
    const step = slider.valueAsNumber;
    document.querySelector("#slider output").textContent = path.alphas[step];
    slider.setAttribute("aria-valuetext", path.alphas[step]);
    document.querySelectorAll("#slider tbody tr").forEach((row, cell) => {
      ["mean", "lower", "upper"].forEach((name, i) => {
        row.cells[i + 1].textContent = path.texts[step][cell][i];
        row.querySelector("div").style.setProperty(`--${name}`, `${path.places[step][cell][i]}%`);
      });
    });
  }
  slider.addEventListener("input", show);
  // After Back, a browser may restore the slider's place without an input event.
  window.addEventListener("pageshow", show);
  slider.hidden = false;
}
