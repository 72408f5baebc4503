let german = false; // which of the two customers is signed in

window.supportToken = async () => (await fetch(`demo/token?german=${german}`)).text();

async function suggest({ dataset, firstChild }) {
  await fetch("demo/release", { method: "POST" });
  const files = dataset.photo ? [new File([await (await fetch("demo/photo")).blob()], dataset.photo)] : [];
  if (german !== ("german" in dataset)) {
    german = !german;
    okaygate.refresh();
  }
  okaygate.send(firstChild.textContent, files);
}

for (const button of document.querySelectorAll("nav button")) button.addEventListener("click", () => suggest(button));

const receipt = document.getElementById("receipt");
setInterval(async () => {
  const text = await fetch("demo/receipts").then((response) => response.text(), () => "the demo has stopped");
  if (receipt.textContent !== text) receipt.textContent = text;
}, 1000);
