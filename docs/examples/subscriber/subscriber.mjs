// Prints every refused shell command, on the stock NATS client, and resumes where it stopped.
//
//   npm install
//   harness subscribers add refusals --json > credentials.json
//   node subscriber.mjs credentials.json [--follow]
import { readFileSync } from "node:fs";
import { decode } from "@msgpack/msgpack";
import { AckPolicy, jetstream, jetstreamManager } from "@nats-io/jetstream";
import { connect } from "@nats-io/transport-node";

const { url, user, password, stream } = JSON.parse(readFileSync(process.argv[2], "utf8"));
const follow = process.argv.includes("--follow");

const nats = await connect({ servers: url, user, pass: password, maxReconnectAttempts: -1 });
const manager = await jetstreamManager(nats);

// The server keeps this consumer's cursor, and filters by harness.ORIGIN.PROJECT.PROVIDER.KIND.
await manager.consumers.add(stream, {
  durable_name: "refusals",
  ack_policy: AckPolicy.Explicit,
  filter_subject: "harness.*.*.*.shell.before",
});

// Adding a consumer that exists answers with its state at the server's start, so ask again.
const consumer = await jetstream(nats).consumers.get(stream, "refusals");
const { num_pending, num_ack_pending } = await consumer.info();

if (follow || num_pending + num_ack_pending > 0) {
  for await (const message of await consumer.consume()) {
    const record = decode(message.data);
    const header = decode(record.header);
    const facts = record.facts ? decode(record.facts) : {};
    if (facts.decision?.verdict === "deny") {
      console.log(JSON.stringify({ seq: header.seq, provider: header.provider, rule: facts.decision.rule }));
    }
    await message.ackAck();
    if (!follow && message.info.pending === 0) break;
  }
}
await nats.close();
