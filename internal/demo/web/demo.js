for (const button of document.querySelectorAll("nav button")) {
  button.addEventListener("click", () => okaygate.send(button.firstChild.textContent));
}

const receipt = document.getElementById("receipt");
setInterval(async () => {
  const words = await fetch("demo/receipts").then((response) => response.text(), () => "the demo has stopped");
  if (receipt.textContent !== words) receipt.textContent = words;
}, 1000);
