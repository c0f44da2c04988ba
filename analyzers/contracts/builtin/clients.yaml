# Clients of databases and services, whose waits hide behind interfaces.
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
nonblocking: [New, NewWithConfig, "*.Close", "*.Trace*", "*.RewriteQuery", "*.HandleCancel"]
---
path: github.com/jackc/pgx/v5/stdlib
nonblocking: [RandomizeHostOrderFunc]
---
path: github.com/jackc/pgx/v5/tracelog
nonblocking: ["*.Log"]
---
path: github.com/jackc/pgx/v5
slow:
  network: [Rows.Next, BatchResults.Exec, BatchResults.Query, BatchResults.QueryRow, "Collect*", AppendRows, ForEachRow,
    LargeObject.Read, LargeObject.Write, LargeObject.Seek, LargeObject.Tell, LargeObject.Truncate]
---
path: github.com/redis/go-redis/v9
trusted: true
slow:
  network: ["*Client.*(ctx)", "Ring.*(ctx)", "*Cmdable.*(ctx)", "Scripter.*(ctx)", "Conn.*(ctx)", "Tx.*(ctx)", "PubSub.*(ctx)",
    "Script.*(ctx)", ScanIterator.Next, "Pipeline*.Exec", "Pipeline*.*Pipelined", "AutoFuture.Wait*"]
  # A pipeline has every method of Cmdable, but only queues until Exec.
  memory: ["Pipeliner.*(ctx)"]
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
path: k8s.io/client-go/metadata
trusted: true
slow:
  network: ["*.*(ctx)"]
---
path: k8s.io/client-go/scale
trusted: true
slow:
  network: ["*.*(ctx)"]
---
path: k8s.io/client-go/listers/...
trusted: true
---
path: k8s.io/client-go/applyconfigurations/...
trusted: true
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
path: k8s.io/apimachinery/pkg/util/wait
trusted: true
slow:
  sleep: ["Poll*", "*Until*", Forever, "ExponentialBackoff*"]
  wait: [Group.Wait]
spawns: ["Group.Start*#*"]
---
path: k8s.io/client-go/util/retry
trusted: true
slow:
  sleep: [OnError, RetryOnConflict]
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
streams:
  network: [NetConn#result, Conn.Reader#result, Conn.Writer#result]
---
# Building a query parses the model under a channel, which is no wait to speak of.
path: gorm.io/gorm/...
trusted: true
---
path: gorm.io/gorm
slow:
  network: [Open, "DB.Create*", DB.Save, "DB.First*", DB.Take, DB.Last, "DB.Find*", "DB.Update*", DB.Delete, DB.Count, DB.Row, DB.Rows,
    DB.Scan, DB.Pluck, DB.Exec, DB.Connection, DB.Transaction, DB.Begin, DB.Commit, "DB.Rollback*", DB.SavePoint, DB.AutoMigrate,
    "*Interface.*(ctx)", Association.Append, Association.Clear, Association.Count, Association.Delete, Association.Find,
    Association.Replace, Migrator.AutoMigrate, "Migrator.Create*", "Migrator.Drop*", "Migrator.Has*"]
---
# A commit syncs the file. Reads come from mapped memory.
path: go.etcd.io/bbolt
trusted: true
slow:
  disk: [DB.Update, DB.Batch, DB.Sync, Tx.Commit, Tx.Copy, Tx.CopyFile, Tx.WriteTo, Compact]
  file: [Open]
calls: [DB.View#0, "*.ForEach*#0"]
---
path: go.etcd.io/etcd/client/v3
trusted: true
slow:
  network: ["KV.*(ctx)", "Lease.*(ctx)", "Watcher.*(ctx)", "Auth.*(ctx)", "Cluster.*(ctx)", "Maintenance.*(ctx)", Txn.Commit, Client.Sync]
nonblocking: [KV.Txn]
---
path: github.com/IBM/sarama
slow:
  network: ["SyncProducer.SendMessage*", SyncProducer.CommitTxn, SyncProducer.AbortTxn, "ClusterAdmin.*", "Client.Refresh*",
    Client.GetOffset, Consumer.ConsumePartition, ConsumerGroup.Consume, ConsumerGroupSession.Commit]
nonblocking: [ClusterAdmin.Close]
---
# Get and List are left out, since a manager's client answers them from its cache.
path: sigs.k8s.io/controller-runtime/pkg/client
trusted: true
slow:
  network: ["*Writer.*(ctx)", SubResourceReader.Get]
---
path: github.com/aws/aws-sdk-go-v2/service/...
trusted: true
slow:
  network: ["Client.*(ctx)", "*APIClient.*(ctx)", "*Paginator.NextPage", "*Waiter.Wait*"]
