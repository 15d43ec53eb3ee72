// Node loads this before dsh. The boot stops at the first module of the profile, the probe's or the subject's, for as
// long as a file exists. So most of a boot can be done early, and the subject still starts when it is wanted.
const { existsSync, writeFileSync } = require('node:fs')
const { registerHooks } = require('node:module')
const { pathToFileURL } = require('node:url')

const POLL_MS = 10

function waitWhileItExists(marker) {
  try {
    writeFileSync(marker, 'waiting', { flag: 'r+' })
  } catch {
    return // It is gone already.
  }
  while (existsSync(marker)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, POLL_MS)
}

function holdBoot({ marker, packages, nodeOptions }) {
  const packagesUrl = pathToFileURL(packages).href
  const hooks = registerHooks({
    load(url, context, nextLoad) {
      if (url.startsWith(packagesUrl)) {
        waitWhileItExists(marker)
        hooks.deregister()
        delete process.env.DSH_CONFORM_HOLD
        process.env.NODE_OPTIONS = nodeOptions
      }
      return nextLoad(url, context)
    },
  })
}

// A worker thread loads this file too, long after the boot.
if (process.env.DSH_CONFORM_HOLD) holdBoot(JSON.parse(process.env.DSH_CONFORM_HOLD))
