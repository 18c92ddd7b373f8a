// Scores essays from Node 26 or later, and prints one object for each:
//   node deploy/score.mjs http://localhost:8501 "I wish I could help them." ""
const [server, ...essays] = process.argv.slice(2);

async function predict(signature_name, inputs) {
  const response = await fetch(`${server}/v1/models/wassa:predict`, {
    method: "POST",
    body: JSON.stringify({ signature_name, inputs }),
  });
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error);
  return reply.outputs;
}

const [about] = await predict("describe", { essay: [""] });
const outputs = await predict("strict", { essay: essays });

const rows = essays.map((_, row) => {
  const scored = outputs.status[row] === 0;
  const result = { note: outputs.note[row] };
  for (const { name, kind } of JSON.parse(about).tasks) {
    // `strict` writes a score as text, since JSON has no number for a missing one.
    const value = kind === "score" ? Number(outputs[name][row]) : outputs[name][row];
    result[name] = scored ? value : null;
  }
  return result;
});
console.log(JSON.stringify(rows, null, 2));
