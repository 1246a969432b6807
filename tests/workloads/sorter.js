// JavaScript that calls native code, which calls JavaScript again.
function compareSlowly(a, b) {
  let sum = 0;
  for (let i = 0; i < 2000; i++) sum += Math.sqrt(a * i + b);
  return sum > 0 ? a - b : 0;
}

function reviveAll() {
  return JSON.parse("[1,2,3,4,5,6,7,8]", (key, value) => compareSlowly(+key + 1, 2) + value);
}

while (process.cpuUsage().user < 1.5e6) for (let i = 0; i < 100; i++) reviveAll();
console.log(process.pid);
