name: rabbitmq
summary: One node of RabbitMQ with its management API. The user is memcurve, with the cell's password.
programs: [rabbitmq-server|micromamba]
ports: {amqp: 5672, management: 15672, distribution: 25672, epmd: 4369}
probe: rabbitmq
role: logs
