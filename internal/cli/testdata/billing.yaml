openapi: 3.1.0
info: {title: Billing, version: "1"}
servers:
  - url: /
security:
  - token: []
paths:
  /invoices/{invoiceId}:
    get:
      operationId: getInvoice
      summary: Read an invoice.
      parameters:
        - $ref: "#/components/parameters/Invoice"
        - {name: fields, in: query, explode: false, schema: {type: array, items: {type: string, enum: [lines, payer]}}}
      responses: {"200": {description: The invoice.}}
  /invoices/{invoiceId}/credits:
    post:
      operationId: creditInvoice
      summary: Credit part of an invoice.
      parameters:
        - $ref: "#/components/parameters/Invoice"
        - {name: notify, in: query, schema: {type: boolean}}
        - {name: Idempotency-Key, in: header, required: true, schema: {type: string}}
        - {name: X-Trace, in: header, schema: {type: string}}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Credit"}
      responses: {"200": {description: The credit.}}
  /uploads:
    post:
      requestBody:
        content:
          multipart/form-data: {}
      responses: {"200": {description: The upload.}}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  parameters:
    Invoice: {name: invoiceId, in: path, required: true, schema: {type: string}}
  schemas:
    Credit:
      type: object
      additionalProperties: false
      required: [cents]
      properties:
        id: {type: string, readOnly: true}
        cents: {type: integer, minimum: 1, maximum: 9007199254740994}
        note: {type: [string, "null"], description: "May have ${HOME} or {name} in it."}
