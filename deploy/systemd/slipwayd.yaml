# Settings of slipwayd.service: the flags that `slipwayd --help` lists, in camel case.
# After a change, run `systemctl restart slipwayd`. Running jobs go on.

grpcListen: 127.0.0.1:50051
httpListen: 127.0.0.1:8080
metricsListen: 127.0.0.1:9464
