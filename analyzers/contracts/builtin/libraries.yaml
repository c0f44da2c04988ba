# Libraries whose waits hide behind interfaces, or that look slower than they are.
path: golang.org/x/crypto/bcrypt
trusted: true
slow:
  cpu: [GenerateFromPassword, CompareHashAndPassword]
---
path: golang.org/x/crypto/scrypt
trusted: true
slow:
  cpu: [Key]
---
path: golang.org/x/crypto/argon2
trusted: true
slow:
  cpu: [Key, IDKey]
---
path: golang.org/x/crypto/pbkdf2
trusted: true
slow:
  cpu: [Key]
---
path: golang.org/x/crypto/ssh
trusted: true
slow:
  network: [Dial, NewClientConn, NewServerConn, "Client.Dial*", "Client.Listen*", Client.NewSession, Conn.OpenChannel,
    Conn.SendRequest, Conn.Wait, Channel.SendRequest, NewChannel.Accept, Session.Run, Session.Start, Session.Wait, Session.Output,
    Session.CombinedOutput, Session.Shell, Session.Setenv, "Session.Request*", Session.SendRequest]
  cpu: ["*WithPassphrase"]
streams:
  network: [Channel, "Session.Std*Pipe#result"]
---
path: golang.org/x/sync/errgroup
trusted: true
slow:
  wait: [Group.Wait]
spawns: [Group.Go#0, Group.TryGo#0]
---
path: golang.org/x/sync/semaphore
trusted: true
slow:
  wait: [Weighted.Acquire]
---
path: golang.org/x/sync/singleflight
trusted: true
slow:
  wait: [Group.Do]
calls: [Group.Do#1]
spawns: [Group.DoChan#1]
---
path: golang.org/x/time/rate
trusted: true
slow:
  sleep: [Limiter.Wait, Limiter.WaitN]
calls: [Sometimes.Do#0]
---
path: golang.org/x/term
trusted: true
holders: [Terminal]
wraps: [NewTerminal#0]
writes: [Terminal.Write#recv]
slow:
  input: [ReadPassword, Terminal.ReadLine, Terminal.ReadPassword]
---
path: golang.org/x/sys/...
trusted: true
---
path: golang.org/x/sys/unix
slow:
  sleep: [Nanosleep, Pause]
  process: [Wait4]
  disk: [Fsync, Fdatasync, Sync]
---
# Submitting to a pool is the remedy, even though a full pool can make it wait.
path: github.com/panjf2000/ants/v2
trusted: true
spawns: [Submit#0, "*Pool.Submit#0", "New*PoolWithFunc*#*"]
slow:
  wait: [ReleaseTimeout, "*.ReleaseTimeout", "*.ReleaseContext"]
---
path: github.com/sourcegraph/conc
trusted: true
spawns: [WaitGroup.Go#0]
slow:
  wait: ["WaitGroup.Wait*"]
---
path: github.com/sourcegraph/conc/pool
trusted: true
spawns: ["*Pool.Go#0"]
slow:
  wait: ["*Pool.Wait"]
---
path: github.com/sourcegraph/conc/iter
trusted: true
calls: ["*#*", "*.*#*"]
---
path: google.golang.org/grpc/...
trusted: true
---
path: google.golang.org/grpc
slow:
  network: [Invoke, NewClientStream, "ClientConn*.Invoke", "ClientConn*.NewStream", ClientConn.WaitForStateChange,
    "*Stream*.SendMsg", "*Stream*.RecvMsg", "*Stream*.Send", "*Stream*.Recv", "*Stream*.CloseAndRecv", "*Stream*.SendAndClose",
    ClientStream.Header]
  wait: [Server.Serve, Server.GracefulStop]
---
path: google.golang.org/grpc/health/grpc_health_v1
slow:
  network: ["HealthClient.*"]
---
path: google.golang.org/protobuf/...
trusted: true
inert: ["*"]
---
path: github.com/jackc/pgx/v5/...
trusted: true
slow:
  network: ["*(ctx)", "*.*(ctx)"]
# A pool connects in the background, and Close is silent everywhere.
nonblocking: [New, NewWithConfig, "*.Close", "*.Trace*"]
---
path: github.com/jackc/pgx/v5
slow:
  network: [Rows.Next, BatchResults.Exec, BatchResults.Query, BatchResults.QueryRow, "Collect*", AppendRows, ForEachRow]
---
path: github.com/redis/go-redis/v9
trusted: true
slow:
  network: ["Client.*(ctx)", "ClusterClient.*(ctx)", "Ring.*(ctx)", "SentinelClient.*(ctx)", "UniversalClient.*(ctx)",
    "Cmdable.*(ctx)", "Conn.*(ctx)", "Tx.*(ctx)", "PubSub.*(ctx)", "Script.*(ctx)", ScanIterator.Next,
    "Pipeline*.Exec", "Pipeline*.*Pipelined"]
nonblocking: ["*.WithContext", "*.Close"]
---
path: k8s.io/client-go/rest
trusted: true
slow:
  network: [Request.Do, Request.DoRaw, Request.Stream, Request.Watch]
---
path: k8s.io/client-go/kubernetes/...
trusted: true
slow:
  network: ["*.*(ctx)"]
---
path: k8s.io/client-go/dynamic
trusted: true
slow:
  network: ["*.*(ctx)"]
---
path: k8s.io/client-go/discovery
trusted: true
slow:
  network: ["Server*", "*.Server*", "*.OpenAPISchema"]
---
path: k8s.io/client-go/util/workqueue
trusted: true
slow:
  wait: ["*.Get", "*.ShutDownWithDrain", ParallelizeUntil]
---
path: k8s.io/api/...
trusted: true
---
path: github.com/gorilla/websocket
trusted: true
slow:
  network: ["Dialer.Dial*", NewClient, "Conn.Read*", "Conn.Write*", Conn.NextReader, ReadJSON, WriteJSON, Upgrader.Upgrade]
streams:
  network: [Conn.NextReader#result, Conn.NextWriter#result, Conn.NetConn#result]
---
path: nhooyr.io/websocket
trusted: true
slow:
  network: [Dial, Accept, Conn.Read, Conn.Reader, Conn.Write, Conn.Writer, Conn.Ping]
---
path: go.uber.org/zap/...
logging: true
---
path: github.com/rs/zerolog/...
logging: true
---
path: github.com/sirupsen/logrus/...
logging: true
---
path: charm.land/log/v2
logging: true
---
path: github.com/hashicorp/go-hclog
logging: true
---
path: github.com/go-logr/logr/...
logging: true
---
path: github.com/golang/glog/...
logging: true
---
path: k8s.io/klog/...
logging: true
