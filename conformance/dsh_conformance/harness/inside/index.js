// The gate's hands inside dsh. It serves requests from Python on a socket of its own, and decides nothing.
import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import { createInterface } from 'node:readline'
import { unpackLockAddonAlone } from './addon.js'
import { agentOperations } from './agent.js'
import { callOperations } from './calls.js'
import { fileOperations } from './files.js'
import { loaderOperations } from './loader.js'
import { watchRegistry } from './registry.js'
import { sessionOperations } from './sessions.js'
import { storageOperations } from './storage.js'
import { encode } from './values.js'
import { watchOperations } from './watch.js'

export const name = 'dsh-conform-probe'

/** In a container with no network, offers a server of the host on loopback. */
function openTunnel({ port, path }) {
  createServer((near) => {
    const far = connect({ path })
    near.on('error', () => far.destroy()).pipe(far)
    far.on('error', () => near.destroy()).pipe(near)
  }).listen(port, '127.0.0.1').unref()
}

/** Nothing more runs in this thread until Python kills the process, or is long gone. */
const freeze = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 120_000)

export async function apply(ctx, config) {
  // A second process on the same profile has a channel and a model of its own.
  const { address, token, tunnels, watched, addons, model } = { ...config, ...JSON.parse(process.env.DSH_CONFORM_PROBE ?? '{}') }
  const watch = watchOperations(ctx, watched)
  const { caller, serveModel, ...agent } = agentOperations(ctx)
  const registry = await watchRegistry(ctx)
  const operations = {
    ...loaderOperations(ctx, registry),
    ...watch,
    ...(await sessionOperations(ctx)),
    ...callOperations(ctx, { ...watch, caller, ...registry }),
    ...storageOperations(ctx),
    ...agent,
    ...fileOperations,
  }
  unpackLockAddonAlone(addons)
  tunnels.forEach(openTunnel)
  await serveModel(model)

  const socket = connect({ ...address, noDelay: true })
  await once(socket, 'connect')
  socket.on('error', () => {}).write(`${JSON.stringify({ id: 0, value: token })}\n`)
  ctx.effect(() => () => socket.end())
  createInterface({ input: socket }).on('line', async (line) => {
    const { id, operation, args } = JSON.parse(line)
    try {
      socket.write(`${encode({ id, value: await operations[operation](args, id) })}\n`, args.freeze ? freeze : undefined)
    } catch (error) {
      socket.write(`${encode({ id, failure: String(error?.message ?? error) })}\n`)
    }
  })
  // The subject's rows wait for this, so that none of their warnings or calls goes unseen.
  ctx.provide('conformProbe', {})
}
