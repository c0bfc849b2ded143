// Runs a test, a power request, a simulation and a monitor through the generated client.
import {
  checkBatch,
  createMonitor,
  createPower,
  createSimulation,
  createTest,
  deleteMonitor,
  getSimulation,
} from "./client";
import { client } from "./client/client.gen";

declare const process: { argv: string[] };

async function main(): Promise<void> {
  client.setConfig({ baseUrl: process.argv[2] });
  const query = { wait: 100 };
  const test = await createTest({ body: { x: [1, 2, 3, 4, 5], y: [11, 12, 13, 14, 15] }, query });
  const refused = await createTest({ body: { x: [1], y: [2] } });

  const model = { family: "normal_location" as const, dimension: 2, theta1: [0], theta2: [3] };
  const design = { model, n1: 40, n2: 40 };
  const power = await createPower({ body: { ...design, precision: 0.1 }, query });
  const started = await createSimulation({
    body: { ...design, replications: 5 },
    throwOnError: true,
  });
  const simulation = await getSimulation({ path: { id: started.data.id }, query });

  const monitor = await createMonitor({ body: { dataset: "example-before" }, throwOnError: true });
  const path = { id: monitor.data.id };
  const batch = await checkBatch({ path, body: { y_dataset: "example-after" }, query });
  await deleteMonitor({ path, throwOnError: true });

  const alarm: boolean | undefined = batch.data?.result?.alarm;
  const reject: boolean | undefined = test.data?.result?.reject;
  const refusal: number | undefined = refused.error?.status;
  const powers: (number | undefined)[] = [
    power.data?.result?.power,
    simulation.data?.result?.cells[0].power,
  ];
  console.log(JSON.stringify({ reject, refusal, powers, alarm }));
}

void main();
